#include "remedy/pick.h"

#include "cli/command.h"

namespace cuwhy::cli {
namespace {

/// For another system or another Python, the environment here is not the one to install into.
void forget_other_environment(const Facts& supposed, const Facts& here, Facts& facts) {
    const auto differs = [](const auto& named, const auto& found) { return named && named.value() != found.value(); };
    const auto series = [](const Facts& of) {
        return std::pair(of.python_version().value_or(Version{}).series(), of.python && of.python->free_threaded);
    };
    const bool other_python = supposed.python && series(supposed) != series(here);
    if (!other_python && !differs(supposed.system.os, here.system.os) &&
        !differs(supposed.system.arch, here.system.arch))
        return;
    if (facts.python)
        facts.python = {{.version = facts.python->version, .free_threaded = facts.python->free_threaded}, ""};
    facts.packages = {};
    facts.other_pythons.clear();
    facts.uv_on_path = false;
}

int run(const Session& session) {
    std::vector<remedy::Request> requests;
    for (const auto& text : session.options().arguments) requests.push_back(remedy::Request::parse(text));
    if (requests.empty()) throw InputError(msg("name what to install: cuwhy pick torch"));

    const Facts here = session.read_machine();
    Facts facts = merge(session.supposed(), here);
    forget_other_environment(session.supposed(), here, facts);
    auto [answer, findings] = remedy::pick(requests, {facts, session.catalog()}, session.preferences());
    const int status = answer.pick ? kNoError : kErrorFound;
    return std::max(status, session.deliver({findings, facts, answer}));
}

}  // namespace

CommandSpec pick_command() {
    return {.name = "pick",
            .purpose = msg("Which build should I install, and with which command?"),
            .examples = {"cuwhy pick torch torchvision", "cuwhy pick torch==2.4.1 --all",
                         "cuwhy pick torch --gpu \"GTX 1060\" --os windows --python-version 3.12"},
            .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::root, Flags::installing, Flags::ignoring},
            .switches = {{"--all", &Options::all, msg("show every build, and why it fits or not")}},
            .argument_name = "PACKAGE",
            .argument_help = msg("torch, torchvision or torchaudio, with ==VERSION"),
            .run = run};
}

}  // namespace cuwhy::cli
