#include "remedy/pick.h"

#include <utility>

#include "base/text.h"
#include "cli/command.h"
#include "cli/fleet_pick.h"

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

remedy::Preferences::Form form_named(const std::string& name) {
    using Form = remedy::Preferences::Form;
    const auto kind = lower(before(name, "."));
    if (kind == "requirements") return Form::requirements;
    if (kind == "pyproject") return Form::pyproject;
    if (kind == "dockerfile") return Form::dockerfile;
    throw InputError(msg("--as: \"{text}\" is not one of: requirements, pyproject, dockerfile", {{"text", name}}));
}

int run_pick(const Session& session) {
    std::vector<remedy::Request> requests;
    for (const auto& text : session.options().arguments)
        requests.push_back(remedy::Request::parse(text, session.catalog()));
    if (requests.empty()) throw InputError(msg("name what to install: cuwhy pick torch"));

    auto preferences = session.preferences();
    if (const auto& form = session.options().form) preferences.form = form_named(*form);
    // conda's builds cannot go into these files.
    if (session.options().form) preferences.installer = Installer::pip;

    const auto& from = session.options().from;
    auto request = session.request();
    request.want_loads = false;
    Fleet fleet = from ? read_fleet({*from}, session, demands_of)
                       : Fleet{{{.facts = session.read_machine(request)}}};
    for (auto& kind : fleet.kinds) {
        const Facts here = std::exchange(kind.facts, merge(session.supposed(), kind.facts));
        forget_other_environment(session.supposed(), here, kind.facts);
    }
    const auto& first = fleet.kinds.front();
    const bool is_one_machine = fleet.kinds.size() == 1 && first.group.nodes.size() <= 1 && fleet.silent.empty();
    const auto facts = is_one_machine ? std::optional(first.facts) : std::nullopt;
    auto [answer, findings] = facts ? remedy::pick(requests, {*facts, session.catalog()}, preferences)
                                    : pick_for_fleet(requests, std::move(fleet), session, preferences);
    const int status = answer.pick ? kNoError : kErrorFound;
    return std::max(status, session.deliver({findings, facts, answer}));
}

}  // namespace

CommandSpec pick_command() {
    return {.name = "pick",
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
            .run = run_pick};
}

}  // namespace cuwhy::cli
