#include "diagnose/libraries.h"

#include "base/text.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose {
std::vector<UnservedGpu> packages_without_code(const Situation& situation) {
    std::vector<UnservedGpu> found;
    if (situation.torch == nullptr || !situation.torch->backend.is(Backend::cuda)) return found;
    for (const auto& package : *situation.facts.packages) {
        // Any other is judged in its own view.
        if (package.is_gpu_package && !package.runs_on_torch()) continue;
        const CodeSet targets = package.targets_of_libraries();
        const bool goes_with_torch = &package == situation.torch || is_torch_companion(package.name);
        for (const auto& judged : situation.gpus) {
            if (targets.empty() || !judged.gpu.capability) continue;
            // A fix for the framework replaces these too; and a GPU that it cannot use is best hidden.
            if (judged.verdict.fit >= catalog::Fit::doubtful && (goes_with_torch || situation.gpus_differ())) continue;
            const auto verdict = catalog::compatibility(situation.catalog, {.targets = targets}, *judged.gpu.capability,
                                                        situation.driver);
            if (verdict.fit != catalog::Fit::no) continue;
            const Evidence code{{},
                                msg("has code for {targets}", {{"targets", list_of(targets)}}),
                                within(package, package.libraries.front().path)};
            found.push_back({&package,
                             &judged,
                             verdict.problems.front(),
                             {gpu_evidence(situation, judged.gpu), package_evidence(package), code}});
            break;
        }
    }
    return found;
}

}  // namespace cuwhy::diagnose
