#include "diagnose/commands.h"
#include "diagnose/context.h"

namespace cuwhy::diagnose::causes::fabric_manager_down {
namespace {

Findings detect(const Situation& situation) {
    const KernelState& kernel = situation.facts.driver.kernel;
    if (!kernel.has_nvswitch || !kernel.has_fabric_manager.is(false) || situation.facts.system.container ||
        situation.driver_works())
        return {};
    // Where the driver was asked, it says so itself.
    if (driver_failed(situation) && situation.saw("not-ready") == nullptr) return {};
    return {
        {.certainty = Certainty::likely,
         .summary = msg("this machine joins its GPUs by NVSwitch, and NVIDIA's fabric manager is not installed"),
         .evidence = {{msg("Kernel"), msg("it has NVSwitch devices"), "/proc/driver/nvidia-nvswitch"}},
         .fix = Fix{.summary = msg("install nvidia-fabricmanager {version}, exactly the driver's version, and start it",
                                   {{"version", situation.facts.driver.version.value_or().text()}}),
                    .commands = {as_root({"systemctl", "enable", "--now", "nvidia-fabricmanager"})}}}};
}

void interpret(const Situation& situation, const Symptom& /*symptom*/, Finding& finding) {
    finding.summary = msg("NVIDIA's fabric manager is not running on this multi-GPU machine");
    show_machine(situation, finding);
    finding.fix = Fix{.summary = msg("start it, on the host"),
                      .commands = {as_root({"systemctl", "enable", "--now", "nvidia-fabricmanager"})},
                      .remarks = {msg("Its package must be installed, in exactly the driver's version. On a rented "
                                      "machine, only the provider can do this.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "fabric-manager-down",
        .stage = Stage::driver,
        .shown_by = {{"not-ready", 92}},
        .title = msg("the fabric manager is not running"),
        .meaning = msg("Machines whose GPUs are joined by NVSwitch (DGX, HGX) need this service before CUDA can start, "
                       "even for one GPU."),
        .signs = msg("\"system not yet initialized\" (error 802), while nvidia-smi works."),
        .cure = msg("Install nvidia-fabricmanager in the driver's exact version, and start it."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::fabric_manager_down
