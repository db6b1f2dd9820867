#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::kernel_failed {
namespace {

Findings detect(const Situation& situation) {
    const auto failed =
        std::ranges::find_if(situation.gpus, [](const JudgedGpu& judged) { return judged.gpu.probe.failed(); });
    if (failed == situation.gpus.end()) return {};
    const DriverCall& call = failed->gpu.probe;
    Finding finding{.summary = msg("the driver lists your {gpu}, but a small kernel does not run on it",
                                   {{"gpu", gpu_name(failed->gpu)}}),
                    .evidence = {gpu_evidence(situation, failed->gpu), call_evidence(call)},
                    .explanation = {msg("This is below the framework: installing another build of it will not help.")},
                    .fix = Fix{.summary = msg("restart the machine. If that does not help, install the driver again"),
                               .remarks = {msg("\"sudo dmesg | grep NVRM\" shows the driver's own reason.")}}};
    constexpr int kNoPtxCompiler = 221;
    if (call.outcome == DriverCall::Outcome::timed_out)
        finding.fix =
            Fix{.summary = msg(
                    "run cuwhy again with --timeout 120. If the driver still does not answer, restart the machine")};
    if (call.outcome == DriverCall::Outcome::refused && call.code == kNoPtxCompiler) {
        finding.severity = Severity::warning;
        finding.explanation = {
            msg("The driver cannot translate PTX. Programs that have machine code for this GPU may still work.")};
        finding.fix =
            Fix{.summary = msg("install the driver's libnvidia-ptxjitcompiler, and unset CUDA_DISABLE_PTX_JIT")};
    }
    return {finding};
}

}  // namespace

Cause cause() {
    return {
        .id = "kernel-failed",
        .stage = Stage::devices,
        .explained_by = {"unusable-gpu-visible", "gpu-busy", "gpu-hardware-fault", "out-of-memory", "vgpu-not-ready",
                         "driver-needs-reload", "driver-version-mismatch", "mig-without-instance",
                         "fabric-manager-down", "device-permission-denied"},
        .lies_at = Span{Layer::gpu, Layer::driver},
        .title = msg("a small kernel does not run"),
        .meaning = msg("\"cuwhy probe\" could not run its own kernel, or a framework's, for a reason that has no page "
                       "of its own. Its own needs nothing but the driver."),
        .signs = msg("nvidia-smi shows the GPU, and every program fails or hangs at its first work on it."),
        .cure = msg("Restart the machine. If the error stays, read the driver's lines in the kernel log."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::kernel_failed
