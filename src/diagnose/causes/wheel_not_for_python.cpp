#include "base/text.h"
#include "diagnose/cause.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "diagnose/install_requests.h"

namespace cuwhy::diagnose::causes::wheel_not_for_python {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto install = FailedInstall::of(situation, symptom);
    if (!install || !install->is_framework || install->was_published == false) {
        finding.odds = 0;
        return;
    }
    if (install->serves_this_python == false) {
        finding.odds = 93;
    } else if (install->nothing_was_offered()) {
        const bool reached = situation.saw("index-unreachable") == nullptr;
        // With a Python that fits, only its word size or its platform is left.
        finding.odds =
            reached ? (install->serves_this_python == true && situation.saw("32-bit") == nullptr ? 50 : 78) : 0;
    } else if (install->only_newer_was_offered()) {
        finding.odds = install->asks_for_variant() && install->saw_torch_index ? 62 : 85;
    } else if (symptom.id == "no-such-version") {
        finding.odds = install->asks_for_variant() || install->serves_this_python == true ? 0 : 45;
    }

    // The wrong index and the wrong Python are two faults, and one command may have both.
    const bool is_its_own_fault = install->serves_this_python == false || install->nothing_was_offered();
    finding.has_no_rival = is_its_own_fault && install->asks_for_variant() && finding.odds > 50;

    const auto python = situation.facts.python_version();
    const std::vector<Argument> names{{"package", install->requirement()},
                                      {"python", python.value_or(Version{}).series().text()}};
    finding.subject = install->package;
    finding.summary = install->serves_this_python == false ? msg("{package} has no file for Python {python}", names)
                                                           : msg("{package} has no file for this Python", names);
    append(finding.evidence, python_evidence(situation.facts));
    if (install->pythons) {
        finding.evidence.push_back(
            {msg("Made for"),
             msg("Python {first} to {last}, 64-bit",
                 {{"first", install->pythons->first.text()}, {"last", install->pythons->second.text()}}),
             "builds.tsv"});
    }
    finding.explanation = {install->nothing_was_offered()
                               ? msg("The installer saw no release at all for this interpreter: it is too new, too "
                                     "old, or 32-bit. (Or the index could not be reached.) This is not a CUDA problem.")
                               : msg("The installer sees only the files that were made for this interpreter. This is "
                                     "not a CUDA problem.")};
    finding.settled_by = Command::of({"python", "-VV"});
    if (install->package != "torch" && !is_torch_companion(install->package)) {
        finding.fix = Fix{.summary = msg("use a 64-bit Python that this release was made for, in a new environment"),
                          .remarks = {msg("Its page on PyPI lists them under \"Download files\": cp311 means Python "
                                          "3.11. Or leave out the version.")}};
    }
}

}  // namespace

Cause cause() {
    return {
        .id = "wheel-not-for-python",
        .stage = Stage::installing,
        .explained_by = {"platform-unsupported"},
        .shown_by = {{"no-such-version", 0}, {"no-wheel-for-python", 85}},
        .title = msg("the release has no file for this Python"),
        .meaning = msg("Each release is built for a few Python versions, for 64-bit systems, and for a glibc that is "
                       "new enough. pip does not see the other files."),
        .signs =
            msg("\"Could not find a version that satisfies the requirement\", often with \"(from versions: none)\"."),
        .cure = msg("Make a new environment with a Python that the release has, or take another release."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::wheel_not_for_python
