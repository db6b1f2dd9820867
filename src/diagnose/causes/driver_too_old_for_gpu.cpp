#include "base/text.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes {
namespace {

Findings detect(const Situation& situation) {
    for (const auto& [gpu, verdict] : situation.gpus) {
        const auto* architecture = gpu.capability ? situation.catalog.architecture(*gpu.capability) : nullptr;
        // The CUDA version alone does not tell the branch closely enough.
        if (gpu.driven || architecture == nullptr || !situation.driver.version ||
            situation.driver_branch >= architecture->first_branch)
            continue;
        Finding finding{.severity = situation.gpus.size() == 1 ? Severity::error : Severity::warning,
                        .certainty = Certainty::likely,
                        .summary = msg("this NVIDIA driver is older than your {gpu}", {{"gpu", gpu_name(gpu)}}),
                        .evidence = {gpu_evidence(situation, gpu),
                                     {{},
                                      msg("its first driver branch is {branch}",
                                          {{"branch", architecture->first_branch.value_or(0)}}),
                                      "architectures.tsv"}}};
        append(finding.evidence, driver_evidence(situation));
        return {finding};
    }
    return {};
}

}  // namespace

Cause driver_too_old_for_gpu() {
    return {
        .id = "driver-too-old-for-gpu",
        .stage = Stage::driver,
        .title = msg("the driver is older than the GPU"),
        .meaning = msg("A driver knows only the GPUs that existed when it was released."),
        .signs = msg("nvidia-smi says \"No devices were found\", and the kernel log says that the GPU \"is not "
                     "supported by\" this driver."),
        .cure = msg("Install a newer driver."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes
