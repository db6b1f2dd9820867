
#include "cli/command.h"
#include "gather/snapshots.h"

namespace cuwhy::cli {

Report ask_pick(const Session& session, const std::vector<std::string>& packages) {
    const auto requests = engine::requests_in(packages, session.terms());
    if (const auto& from = session.options().from) {
        auto nodes = gather::read_fleet(session.host(), session.catalog(), {{*from}, read_input, engine::demands_of});
        return engine::pick_for_fleet(requests, session.terms(), std::move(nodes));
    }
    auto request = session.request();
    request.want_cuda_libraries = false;
    return engine::pick(requests, session.terms(), session.read_machine(request));
}

CommandSpec pick_command() {
    return {
        .name = "pick",
        .purpose = msg("Which build should I install, and with which command?"),
        .examples = {"cuwhy pick torch torchvision", "cuwhy pick torch vllm flash-attn",
                     "cuwhy pick jax --as requirements", "cuwhy pick torch==2.4.1 --all",
                     "cuwhy pick torch --gpu \"GTX 1060\" --os windows --python-version 3.12"},
        .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::root, Flags::from, Flags::installing,
                  Flags::ignoring},
        .switches = {{"--all", &Options::all, msg("show every build, and why it fits or not")}},
        .settings = {{"--as", "KIND", &Options::form, msg("lines for a requirements, pyproject or dockerfile")}},
        .argument_name = "PACKAGE",
        .argument_help = msg("such as torch, jax, vllm or \"tensorflow<2.19\""),
        .run = [](const Session& session) { return session.deliver(ask_pick(session, session.options().arguments)); }};
}

}  // namespace cuwhy::cli
