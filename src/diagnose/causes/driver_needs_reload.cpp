#include "diagnose/commands.h"
#include "diagnose/context.h"

namespace cuwhy::diagnose::causes::driver_needs_reload {
namespace {

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    const KernelState& kernel = facts.driver.kernel;
    const bool lacks_node =
        kernel.nodes && std::ranges::find(*kernel.nodes, "/dev/nvidia-uvm", &DeviceNode::path) == kernel.nodes->end();
    // Both appear at the first use of CUDA, so only a failed try shows that they cannot.
    if (situation.saw("unknown-at-start") == nullptr || !driver_failed(situation) ||
        (!kernel.has_uvm.is(false) && !lacks_node))
        return {};
    Finding finding{
        .summary = msg("the driver's CUDA part, nvidia_uvm, is not ready"),
        .evidence = {kernel.has_uvm.is(false)
                         ? Evidence{msg("Kernel"), msg("nvidia_uvm is not loaded"), kernel.has_uvm.source()}
                         : Evidence{msg("Kernel"), msg("there is no /dev/nvidia-uvm"), "/dev"}},
        .explanation = {msg("nvidia-smi does not use it, and so looks fine.")},
        .fix = Fix{.summary = msg("load it, and make its device file"),
                   .commands = {as_root({"nvidia-modprobe", "--unified-memory", "--create-nvidia-device-file=0"})}}};
    if (facts.system.container) {
        finding.fix->remarks = {msg("Do this on the host, and then start the container again.")};
    } else if (kernel.has_modprobe_helper.is(false)) {
        finding.fix->remarks = {msg("First install the package nvidia-modprobe. With it, this happens by itself.")};
    }
    return {finding};
}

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
        .commands = {as_root({"modprobe", "--remove", "nvidia_uvm"}), as_root({"modprobe", "nvidia_uvm"})},
        .remarks = {msg("Do this on the host, not in a container. If the module is \"in use\", restart the machine.")}};
}

}  // namespace

Cause cause() {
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
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::driver_needs_reload
