#include "base/text.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes {
namespace {

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    if (situation.torch != nullptr || (facts.python && !facts.packages)) return {};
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

}  // namespace

Cause installed_for_other_python() {
    return {
        .id = "installed-for-other-python",
        .title = msg("the package went into another Python"),
        .meaning = msg("A machine often has several Pythons, each with its own packages. An install into one does "
                       "nothing for the others."),
        .signs = msg("pip says \"already satisfied\", and the program says \"No module named 'torch'\" or still shows "
                     "the old version."),
        .cure = msg("Run the program with the Python that has the package. Or install with \"python -m pip\", which "
                    "always means that same Python."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes
