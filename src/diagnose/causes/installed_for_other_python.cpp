#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::installed_for_other_python {
namespace {

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    if (situation.framework != nullptr || (facts.python && !facts.packages)) return {};
    std::vector<std::string> others;
    Finding finding{.severity = Severity::note,
                    .summary = msg("PyTorch is installed, but for another Python than this one"),
                    .evidence = python_evidence(facts)};
    for (const auto& other : facts.other_pythons) {
        if (!other.torch || includes(others, other.executable)) continue;
        others.push_back(other.executable);
        finding.evidence.push_back(
            {verbatim("PyTorch"),
             msg("{version} for {python}", {{"version", other.torch->full_text()}, {"python", other.executable}}), ""});
    }
    if (others.empty()) return {};
    finding.fix = Fix{.summary = msg("check that environment instead"),
                      .commands = {{Command::Kind::run, {"cuwhy", "--python", others.front()}}}};
    return {finding};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto name = symptom.value("name");
    const Package* package = package_like(situation, name);
    const bool is_said_to_be_there =
        situation.saw("installed-already") != nullptr || (package != nullptr && package->version);
    finding.severity = Severity::error;
    finding.odds = is_said_to_be_there ? 75 : finding.odds;
    finding.summary = msg("{package} is not installed for the Python that ran this", {{"package", name}});
    finding.fix = Fix{
        .summary = msg("see which Python has it, and use that one"),
        .commands = {Command::of({"cuwhy"})},
        .remarks = {msg(
            "Install with \"python -m pip\", not \"pip\", so that it is the same Python. In a notebook, use %pip.")}};
    if (situation.saw("build-isolation") == nullptr) return;
    finding.odds = 80;
    finding.summary =
        msg("the installer builds this package in an empty environment, which has no {package}", {{"package", name}});
    finding.fix =
        Fix{.summary = msg("install {package} first, then add --no-build-isolation to the command that failed",
                           {{"package", name}})};
}

}  // namespace

Cause cause() {
    return {
        .id = "installed-for-other-python",
        .shown_by = {{"no-module", 50}},
        .title = msg("the package went into another Python"),
        .meaning = msg("A machine often has several Pythons, each with its own packages. An install into one does "
                       "nothing for the others."),
        .signs = msg("pip says \"already satisfied\", and the program says \"No module named 'torch'\" or still shows "
                     "the old version."),
        .cure = msg("Run the program with the Python that has the package. Or install with \"python -m pip\", which "
                    "always means that same Python."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::installed_for_other_python
