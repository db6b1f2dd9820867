#include "base/path.h"
#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "diagnose/library_path.h"

namespace cuwhy::diagnose::causes::library_shadowed {
namespace {

Message what_is_wrong(const loader::Load& load) {
    if (load.result == loader::Load::Result::broken) return msg("it is cut short, or is no library");
    if (load.least)
        return msg("it is cuDNN {found}, and {least} is needed",
                   {{"found", load.release.value_or(Version{}).text()}, {"least", load.least->text()}});
    return msg("it has no {symbol}", {{"symbol", load.lacks.front()}});
}

/// Wheels for two CUDA releases share the names of cuDNN's and NCCL's files, and the one installed last wins.
Findings overwritten_wheels(const Situation& situation) {
    const Package& framework = *situation.framework;
    const auto ending = "-cu" + framework.cuda.value_or().first(1).text();
    for (const auto& wheel : *situation.facts.packages) {
        const auto is_spoiled = [&](const loader::Load& load) {
            return load.was_found() && includes(wheel.spoiled_files, path::normal(load.trail.back().path));
        };
        if (wheel.overwritten_by.empty() || !wheel.name.ends_with(ending) ||
            std::ranges::none_of(situation.loads, is_spoiled))
            continue;
        const auto theirs =
            Version::parse_plain(after(wheel.overwritten_by.substr(wheel.overwritten_by.rfind('-')), "-cu"));
        const bool is_needed = std::ranges::any_of(*situation.facts.packages, [&](const Package& other) {
            return other.is_framework() && theirs && other.cuda.value_or()[0] == (*theirs)[0];
        });
        const std::vector<Argument> names{
            framework_name(situation), {"wheel", wheel.name}, {"other", wheel.overwritten_by}};
        Finding finding{.severity = is_needed ? Severity::note : Severity::warning,
                        .certainty = Certainty::likely,
                        .subject = framework.name,
                        .summary = msg("{other} has overwritten {wheel}, which {framework} uses", names),
                        .evidence = {package_evidence(wheel),
                                     {msg("File"), verbatim(within(wheel, wheel.spoiled_files.front())), "RECORD"}},
                        .explanation = {msg("The two have files of the same names, for different CUDA releases. One "
                                            "environment cannot have both.")}};
        if (theirs && situation.driver.cuda && situation.driver.cuda->surely_below(*theirs))
            finding.severity = Severity::error;
        return {finding};
    }
    return {};
}

Findings detect(const Situation& situation) {
    auto unfit = situation.failed_loads;
    std::erase_if(unfit, [](const loader::Load& load) { return !load.was_found(); });
    if (unfit.empty()) return situation.plan == nullptr ? Findings{} : overwritten_wheels(situation);
    const loader::Load& worst = *std::ranges::min_element(unfit, {}, &loader::Load::need);
    auto finding = load_finding(situation, unfit);
    finding.summary = msg("{framework} loads a copy of {library} that does not fit",
                          {framework_name(situation), {"library", path::filename(worst.name)}});
    finding.evidence.push_back({{}, what_is_wrong(worst), ""});
    // A pin is no proof of what the framework checks.
    if (worst.least) finding.certainty = std::max(finding.certainty, Certainty::likely);
    return {finding};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    // Without a path to blame, the packages themselves may be of different sets.
    if (situation.saw("library-path") != nullptr && symptom.id == "wrong-library") finding.odds = 88;
    finding.summary = msg("another copy of a CUDA library is loaded before the right one");
    finding.explanation = {
        msg("The framework brings its own libraries, but an older copy on the library path is found first.")};
    if (situation.facts.system.os.is(Os::windows)) {
        finding.fix = Fix{.summary = msg("take other CUDA and cuDNN folders off PATH, and start the program again"),
                          .remarks = {msg("\"where cudnn*.dll\" in cmd lists the copies. Importing torch before other "
                                          "GPU packages can also help.")}};
        return;
    }
    finding.fix =
        Fix{.summary = msg("start the program without the library path"),
            .commands = {{Command::Kind::unset, {"LD_LIBRARY_PATH"}}},
            .remarks = {msg("If that works, take the CUDA folders off LD_LIBRARY_PATH in your start-up file. If not, "
                            "another package has changed the nvidia-* packages: install the framework again.")}};
    if (contains(symptom.text, "Loaded runtime CuDNN"))
        finding.fix->remarks.push_back(
            msg("Where cuDNN was installed by hand, install at least the version that the message names."));
}

}  // namespace

Cause cause() {
    return {
        .id = "library-shadowed",
        .stage = Stage::libraries,
        .shown_by = {{"wrong-library", 78}, {"handle-failed", 22}, {"library-call-failed", 15}},
        .is_per_framework = true,
        .title = msg("the wrong copy of a library is loaded"),
        .meaning = msg("There are two copies of a CUDA library, and the loader takes the older one, usually from a "
                       "toolkit on LD_LIBRARY_PATH."),
        .signs = msg("\"undefined symbol: __nvJitLink...\", \"cuDNN version incompatibility\", or \"Loaded runtime "
                     "CuDNN library ... but source was compiled with\"."),
        .cure = msg("Take the toolkit off LD_LIBRARY_PATH. Wheels do not need it."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::library_shadowed
