
#include "cli/command.h"

namespace cuwhy::cli {
namespace {

int run_env(const Session& session) {
    const Options& options = session.options();
    const auto cuda = Version::parse_plain(options.cuda.value_or(""));
    if (options.cuda && !cuda)
        throw InputError(msg("--cuda: \"{text}\" is not a version such as 12.6", {{"text", *options.cuda}}));
    auto request = session.request();
    request.want_gpus = false;
    const auto report = engine::toolkits(session.read_machine(request), cuda, session.terms());
    // A shell is waiting to run whatever comes on standard output.
    return session.deliver(report, options.wants_text() && !report.findings.empty() ? Stream::error : Stream::out);
}

}  // namespace

CommandSpec env_command() {
    return {.name = "env",
            .purpose = msg("Which CUDA Toolkits are here, and how do I select one?"),
            .examples = {"cuwhy env", "eval \"$(cuwhy env --cuda 11.3)\""},
            .flags = {Flags::environment, Flags::root, Flags::shell},
            .settings = {{"--cuda", "X.Y", &Options::cuda, msg("print only the lines that select this one")}},
            .run = run_env};
}

}  // namespace cuwhy::cli
