#include "remedy/confirm.h"

#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/diagnose.h"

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
    auto command = Command::of({"cuwhy", "probe"});
    if (stage == Stage::compiling || finding.subject == "TORCH_CUDA_ARCH_LIST") {
        command.words = {"cuwhy", "check", "--build"};
    } else if (situation.views(Framework::program) && situation.plan != nullptr && stage > Stage::devices) {
        const LoadPlan& plan = *situation.plan;
        command.words = {"cuwhy", "check", "--program",
                         plan.program.empty() ? plan.steps.front().choices.front() : plan.program};
    } else if (stage > Stage::devices && is_beyond_the_probe(finding, situation)) {
        command.words = {"cuwhy", "check"};
    } else if (stage > Stage::devices || repair.is(By::hiding_a_gpu)) {
        command.words.emplace_back("--framework");
    }
    if (command.words.back() != "probe" && facts.python && facts.python.source().starts_with("--") &&
        !facts.python->executable.empty())
        append(command.words, {"--python", facts.python->executable});
    if (!finding.fix->confirm) finding.fix->confirm = command;
}

}  // namespace cuwhy::remedy
