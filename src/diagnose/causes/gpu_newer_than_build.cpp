#include "diagnose/build_findings.h"
#include "diagnose/missing_code.h"

namespace cuwhy::diagnose::causes::gpu_newer_than_build {
namespace {

Findings detect(const Situation& situation) {
    using catalog::Obstacle;
    if (const JudgedGpu* judged = situation.blocked_by(Obstacle::gpu_newer)) {
        auto finding = build_finding(situation, *judged, Obstacle::gpu_newer,
                                     msg("your {gpu} is newer than every GPU that this {framework} build has code for",
                                         {{"gpu", gpu_name(judged->gpu)}, framework_name(situation)}));
        finding.explanation = {
            how_missing_code_shows(
                situation, msg("torch.cuda.is_available() can still say True, but real work fails with \"no kernel "
                               "image is available for execution on the device\".")),
            toolkit_is_harmless(situation)};
        return {finding};
    }
    if (const JudgedGpu* judged = situation.blocked_by(Obstacle::ptx_predates_gpu)) {
        auto finding = build_finding(situation, *judged, Obstacle::ptx_predates_gpu,
                                     msg("this {framework} build is older than your {gpu}, and may not run on it",
                                         {{"gpu", gpu_name(judged->gpu)}, framework_name(situation)}));
        finding.explanation = {msg("The driver can translate its PTX code, which takes minutes. Its cuBLAS and cuDNN "
                                   "do not know this GPU, so programs often hang or fail."),
                               toolkit_is_harmless(situation)};
        return {finding};
    }
    return {};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    interpret_missing_code(catalog::Obstacle::gpu_newer, situation, symptom, finding);
}

}  // namespace

Cause cause() {
    return {
        .id = "gpu-newer-than-build",
        .stage = Stage::code,
        .shown_by = signs_of_missing_code(),
        .needs_no_symptom = true,
        .is_per_framework = true,
        .title = msg("the GPU is newer than every GPU in the build"),
        .meaning = msg("A build has machine code for a list of GPU architectures. Code runs on its own generation "
                       "only: sm_80 runs on an sm_86 card, but sm_75 does not. PTX code can be translated for a later "
                       "GPU, but release builds have almost none."),
        .signs = msg("\"no kernel image is available for execution on the device\", or \"sm_120 is not compatible with "
                     "the current PyTorch installation\"."),
        .cure = msg("Install a variant for a newer CUDA, into the Python that runs your program. The version that nvcc "
                    "prints plays no part."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::gpu_newer_than_build
