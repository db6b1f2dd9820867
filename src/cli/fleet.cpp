
#include "cli/command.h"
#include "gather/snapshots.h"

namespace cuwhy::cli {
namespace {

int run_fleet(const Session& session) {
    const Options& options = session.options();
    if (!options.suppose.gpus.empty()) throw InputError(msg("fleet takes each node's own GPUs, and no --gpu"));
    auto nodes =
        gather::read_fleet(session.host(), session.catalog(),
                           {.paths = options.arguments.empty() ? std::vector<std::string>{"-"} : options.arguments,
                            .read = read_input,
                            .key_of = [&](const Facts& facts) { return engine::group_key(facts, session.terms()); },
                            .expected = options.expect});
    return session.deliver(engine::judge_fleet(std::move(nodes), session.terms()));
}

}  // namespace

CommandSpec fleet_command() {
    return {.name = "fleet",
            .purpose = msg("Which nodes differ, and which are broken?"),
            .examples = {"pdsh -w 'node[001-200]' cuwhy snapshot 2>&1 | cuwhy fleet",
                         "cuwhy fleet snapshots/ --expect 'node[001-200]'", "cuwhy fleet snapshots/ --driver 590"},
            .flags = {Flags::gpu, Flags::installing, Flags::ignoring},
            .settings = {{"--expect", "HOSTS", &Options::expect, msg("the nodes that should answer")}},
            .argument_name = "FILE",
            .argument_help = msg("snapshots, or a folder of them; with none, it reads standard input"),
            .run = run_fleet};
}

}  // namespace cuwhy::cli
