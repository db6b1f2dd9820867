#include "diagnose/build_findings.h"
#include "diagnose/missing_code.h"

namespace cuwhy::diagnose::causes::gpu_older_than_build {
namespace {

Findings detect(const Situation& situation) {
    const JudgedGpu* judged = situation.blocked_by(catalog::Obstacle::gpu_older);
    if (judged == nullptr) return {};
    auto finding = build_finding(situation, *judged, catalog::Obstacle::gpu_older,
                                 msg("your {gpu} is older than every GPU that this {framework} build has code for",
                                     {{"gpu", gpu_name(judged->gpu)}, framework_name(situation)}));

    const auto* architecture = situation.catalog.architecture(*judged->gpu.capability);
    const auto last_toolkit = architecture == nullptr ? std::nullopt : architecture->last_toolkit;
    if (last_toolkit && situation.build.cuda > last_toolkit) {
        finding.explanation.push_back(
            msg("CUDA {last} was the last for this GPU, and this build uses CUDA {cuda}.",
                {{"last", last_toolkit->text()}, {"cuda", situation.build.cuda.value_or(Version{}).text()}}));
    }
    finding.explanation.push_back(how_missing_code_shows(
        situation,
        msg("torch.cuda.is_available() can still say True, but real work fails with \"no kernel image is available\" "
            "or CUBLAS_STATUS_ARCH_MISMATCH.")));
    const bool driver_has_gpu =
        architecture != nullptr && (judged->gpu.driven || situation.driver_branch <= architecture->last_branch);
    if (last_toolkit && situation.driver.cuda > last_toolkit && driver_has_gpu) {
        finding.explanation.push_back(
            msg("\"CUDA Version: {cuda}\" in nvidia-smi describes the driver, not your GPU. Keep the driver: a newer "
                "driver runs older CUDA.",
                {{"cuda", situation.driver.cuda.value_or(Version{}).text()}}));
    }
    finding.explanation.push_back(toolkit_is_harmless(situation));
    return {finding};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    interpret_missing_code(catalog::Obstacle::gpu_older, situation, symptom, finding);
}

}  // namespace

Cause cause() {
    return {
        .id = "gpu-older-than-build",
        .stage = Stage::code,
        .shown_by = signs_of_missing_code(),
        .needs_no_symptom = true,
        .is_per_framework = true,
        .title = msg("the GPU is older than every GPU in the build"),
        .meaning = msg(
            "A build has machine code for a list of GPU architectures. New builds drop old ones: CUDA 12 dropped "
            "Kepler, and CUDA 13 dropped Maxwell, Pascal and Volta. Code for a newer GPU never runs on an older one."),
        .signs = msg("\"no kernel image is available for execution on the device\", CUBLAS_STATUS_ARCH_MISMATCH, or a "
                     "warning that the GPU's capability is too old. torch.cuda.is_available() may still be True."),
        .cure = msg("Install a variant for an older CUDA, or an older release. Keep the driver, and install no "
                    "toolkit. \"cuwhy pick torch\" names the newest build that fits."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::gpu_older_than_build
