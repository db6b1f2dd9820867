#include "diagnose/context.h"

namespace cuwhy::diagnose::causes {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const bool slept = situation.saw("after-sleep") != nullptr;
    if (slept) finding.odds = 86;
    if (situation.has_windows_driver()) finding.odds = std::min(finding.odds, 45);
    if (symptom.id == "unknown-error" && situation.saw("library-call-failed") != nullptr)
        finding.odds = std::min(finding.odds, 40);
    finding.summary = slept ? msg("the driver's CUDA part is stuck since the machine slept")
                            : msg("the driver's CUDA part is stuck, and must be loaded again");
    if (symptom.value("printed_by") == "pytorch")
        finding.explanation = {msg("The message blames CUDA_VISIBLE_DEVICES every time. That is rarely the reason.")};
    finding.fix = Fix{.summary = msg("restart the machine")};
    if (situation.has_windows_driver()) return;
    finding.fix = Fix{
        .summary = msg("end every program that uses CUDA, then load the module again"),
        .commands = {Command::of({"sudo", "modprobe", "--remove", "nvidia_uvm"}),
                     Command::of({"sudo", "modprobe", "nvidia_uvm"})},
        .remarks = {msg("Do this on the host, not in a container. If the module is \"in use\", restart the machine.")}};
}

}  // namespace

Cause driver_needs_reload() {
    return {
        .id = "driver-needs-reload",
        .stage = Stage::driver,
        .explained_by = {"driver-version-mismatch", "gpu-hardware-fault", "device-permission-denied"},
        .shown_by = {{"unknown-at-start", 72},
                     {"unknown-error", 50},
                     {"launch-failure", 15},
                     {"init-failed", 20},
                     {"no-device", 0},
                     {"gpu-not-seen", 0},
                     {"gpu-in-use", 12}},
        .title = msg("the driver is stuck, and must be loaded again"),
        .meaning = msg("The module nvidia_uvm can stop working after a suspend, or may not have been loaded. "
                       "nvidia-smi does not use it, and so looks fine."),
        .signs =
            msg("It worked before. Now there is \"CUDA unknown error\" (999), and torch.cuda.is_available() is False."),
        .cure = msg("Unload and load nvidia_uvm, or restart the machine."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
