#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::wrong_vendor_build {
namespace {

Findings detect(const Situation& situation) {
    const Package* build = situation.framework;
    if (build == nullptr || !situation.facts.gpus) return {};
    const bool rocm = build->backend.is(Backend::rocm);
    if (!rocm && !build->backend.is(Backend::xpu)) return {};
    // With an AMD card beside the NVIDIA one, this may be just what the user wants.
    if (rocm && situation.facts.system.amd_gpu) {
        return {{.severity = Severity::note,
                 .subject = build->name,
                 .summary = msg("this {framework} is a ROCm build: it uses the AMD GPU, and not the NVIDIA one",
                                {framework_name(situation)})}};
    }
    Finding finding{.subject = build->name,
                    .summary = rocm
                                   ? msg("this {framework} is built for AMD GPUs (ROCm), and cannot use an NVIDIA one",
                                         {framework_name(situation)})
                                   : msg("this {framework} is built for Intel GPUs (XPU), and cannot use an NVIDIA one",
                                         {framework_name(situation)}),
                    .evidence = all_gpus_evidence(situation)};
    finding.evidence.push_back(package_evidence(*build));
    append(finding.evidence, python_evidence(situation.facts));
    return {finding};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const bool rocm = situation.torch != nullptr && situation.torch->backend.is(Backend::rocm);
    if (symptom.id == "no-hip-gpu" && nvidia_is_mentioned(situation)) finding.odds = 85;
    if (symptom.id == "no-hip-gpu" && situation.saw("other-gpu") != nullptr && !nvidia_is_mentioned(situation))
        finding.odds = 0;
    if (symptom.id != "no-hip-gpu" && !rocm) finding.odds = 0;
    finding.subject = "torch";
    finding.summary = msg("this PyTorch is built for AMD GPUs (ROCm), and cannot use an NVIDIA one");
    show_machine(situation, finding);
}

}  // namespace

Cause cause() {
    return {
        .id = "wrong-vendor-build",
        .stage = Stage::code,
        .shown_by = {{"no-hip-gpu", 45}, {"gpu-not-seen", 30}, {"no-device", 30}, {"needs-cuda-torch", 60}},
        .needs_no_symptom = true,
        .is_per_framework = true,
        .title = msg("the build is for another maker's GPUs"),
        .meaning = msg("ROCm builds are for AMD GPUs, and XPU builds for Intel ones. Neither has CUDA in it."),
        .signs = msg("The version ends in +rocm or +xpu, and torch.cuda.is_available() is False, or the error is \"No "
                     "HIP GPUs are available\"."),
        .cure = msg("Install the CUDA variant."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::wrong_vendor_build
