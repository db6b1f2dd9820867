#include "base/text.h"
#include "cli/command.h"
#include "diagnose/building.h"
#include "diagnose/toolkit_advice.h"

namespace cuwhy::cli {
namespace {

Finding not_here(const Version& cuda, const resolve::Situation& situation) {
    Finding finding{.cause = "toolkit-missing",
                    .summary = msg("no CUDA {cuda} Toolkit was found", {{"cuda", cuda.text()}}),
                    .explanation = {msg("If it is in an unusual place, set CUDA_HOME to that folder first.")},
                    .fix = diagnose::get_toolkit(situation, cuda)};
    for (const auto& toolkit : situation.facts.toolkits)
        finding.evidence.push_back(diagnose::toolkit_evidence(toolkit));
    return finding;
}

int run_env(const Session& session) {
    const Options& options = session.options();
    const auto cuda = Version::parse_plain(options.cuda.value_or(""));
    if (options.cuda && !cuda)
        throw InputError(msg("--cuda: \"{text}\" is not a version such as 12.6", {{"text", *options.cuda}}));
    auto request = session.request();
    request.want_gpus = false;
    const Facts facts = gather::read_machine(session.host(), session.catalog(), request);
    if (!cuda) return session.deliver({{}, facts, EnvAnswer{}});
    if (const Toolkit* toolkit = diagnose::toolkit_of_release(facts, *cuda))
        return session.deliver({{}, facts, EnvAnswer{diagnose::select_toolkit(facts, *toolkit)}});
    // A shell is waiting to run whatever comes on standard output.
    return session.deliver({{not_here(*cuda, {facts, session.catalog()})}, facts, EnvAnswer{}},
                           options.wants_text() ? Stream::error : Stream::out);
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
