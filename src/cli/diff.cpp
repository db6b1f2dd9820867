
#include "cli/command.h"
#include "gather/snapshots.h"

namespace cuwhy::cli {
namespace {

int run_diff(const Session& session) {
    const auto& paths = session.options().arguments;
    if (paths.empty() || paths.size() > 2) throw InputError(msg("name one or two snapshots: cuwhy diff theirs.json"));
    const auto read = [&](const std::string& path) {
        return gather::machine_in(path, read_small_input(path), session.catalog());
    };
    auto last = read(paths.back());
    auto first = paths.size() == 2
                     ? read(paths.front())
                     : Snapshot{render(msg("this machine")), merge(session.terms().supposed(), session.read_machine())};
    return session.deliver(engine::diff(std::move(first), std::move(last), session.terms()));
}

}  // namespace

CommandSpec diff_command() {
    return {.name = "diff",
            .purpose = msg("Why does it work there, and not here?"),
            .examples = {"cuwhy diff theirs.json", "cuwhy diff mine.json their_collect_env.txt"},
            .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::root, Flags::installing, Flags::ignoring},
            .argument_name = "FILE",
            .argument_help = msg("two snapshots or collect_env outputs; or one, to compare with this machine"),
            .run = run_diff};
}

}  // namespace cuwhy::cli
