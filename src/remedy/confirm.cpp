#include "remedy/confirm.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/diagnose.h"
#include "diagnose/interpreter.h"

namespace cuwhy::remedy {
namespace {

/// The probe imports the frameworks, and each package whose file tells how.
bool is_beyond_the_probe(const Finding& finding, const Situation& situation) {
    const Package* package = situation.facts.package(finding.subject);
    if (package == nullptr || package->name.starts_with("nvidia-"))
        package = situation.facts.package(finding.framework);
    if (package == nullptr || is_framework_or_companion(package->name) || situation.facts.hearsay) return false;
    const auto* file = situation.catalog.package(package->name);
    return file == nullptr || file->imports.empty();
}

/// The probe can pass with the fault still there: in a text about a part that it does not try, or another language.
bool only_the_program_can_tell(const Finding& finding, const Situation& situation) {
    if (!situation.facts.hearsay) return false;
    const Symptom* symptom = situation.saw(finding.symptom);
    const bool is_a_parts = symptom != nullptr && !symptom->extension.empty() &&
                            !is_framework_or_companion(symptom->extension) && finding.subject != "torch";
    const auto is_probed = [](const Package& package) { return is_framework_or_companion(package.name); };
    return is_a_parts || diagnose::is_not_python(situation) ||
           (std::ranges::none_of(situation.facts.packages.value_or(), is_probed) &&
            finding.fix.value_or(Fix{}).install.empty());
}

}  // namespace

void add_confirmation(Finding& finding, const Situation& situation) {
    using diagnose::Stage;
    const Facts& facts = situation.facts;
    const Stage stage = situation.catalog.causes.of(finding).stage;
    const auto repair = situation.catalog.causes.of(finding).repair;
    // A bug in the program is confirmed by the program, and without a GPU there is nothing to probe.
    if (!finding.fix || finding.severity == Severity::note || stage >= Stage::program || stage == Stage::platform ||
        (repair.is(By::a_gpu) && !facts.system.slurm && diagnose::scheduler_of(facts) == nullptr))
        return;
    // No probe sees a line of a program or of its settings.
    if (facts.hearsay && finding.fix->snippet && stage >= Stage::devices) return;
    auto command = Command::of({"cuwhy", "probe"});
    if (stage == Stage::compiling || finding.subject == "TORCH_CUDA_ARCH_LIST") {
        command.words = {"cuwhy", "check", "--build"};
    } else if (situation.views(Framework::program) && situation.plan != nullptr && stage > Stage::devices) {
        const LoadPlan& plan = *situation.plan;
        command.words = {"cuwhy", "check", "--program",
                         plan.program.empty() ? plan.steps.front().choices.front() : plan.program};
    } else if (stage > Stage::devices && only_the_program_can_tell(finding, situation)) {
        return;
    } else if (stage > Stage::devices && is_beyond_the_probe(finding, situation)) {
        command.words = {"cuwhy", "check"};
    } else if (stage > Stage::devices ||
               (repair.is(By::hiding_a_gpu) && !only_the_program_can_tell(finding, situation))) {
        command.words.emplace_back("--framework");
    }
    // A launcher's own Python is on no PATH.
    const auto python = diagnose::interpreter_in(situation);
    const bool must_be_named =
        facts.hearsay ? !path::is_bare_name(python) : facts.python.source().starts_with("--") && python != "python";
    if (command.words.back() != "probe" && must_be_named) append(command.words, {"--python", python});
    if (!finding.fix->confirm) finding.fix->confirm = command;
}

}  // namespace cuwhy::remedy
