#include "base/text.h"
#include "diagnose/build_findings.h"
#include "diagnose/commands.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "diagnose/library_path.h"

namespace cuwhy::diagnose::causes::driver_missing {
namespace {

using Outcome = DriverCall::Outcome;

Evidence kernel_evidence(const Gpu& gpu) {
    if (gpu.kernel_driver.empty()) return {{}, msg("no kernel driver has taken it"), gpu.source};
    return {{}, msg("its kernel driver is {name}", {{"name", gpu.kernel_driver}}), gpu.source};
}

/// What keeps an installed module out.
std::vector<Evidence> obstacles(const KernelState& kernel) {
    std::vector<std::string> kernels;
    for (const auto& file : kernel.module_files.value_or()) add_once(kernels, file.kernel);
    std::vector<Evidence> lines;
    if (kernel.module_files.is_absent()) lines.push_back({{}, msg("no kernel has it installed"), "/lib/modules"});
    if (!kernels.empty() && !kernel.release.empty() && !includes(kernels, kernel.release))
        lines.push_back({{},
                         msg("it is built for {kernels}, but {running} is running",
                             {{"kernels", join(kernels, ", ")}, {"running", kernel.release}}),
                         "/lib/modules"});
    if (!kernel.blacklisted_in.empty()) lines.push_back({{}, msg("it is barred from loading"), kernel.blacklisted_in});
    if (kernel.secure_boot.is(true)) lines.push_back({{}, msg("Secure Boot is on"), kernel.secure_boot.source()});
    return lines;
}

Message what_is_there(const Situation& situation) {
    const Facts& facts = situation.facts;
    const auto holds = [&](std::string_view name) { return facts.gpus && facts.gpus->front().kernel_driver == name; };
    if (holds("nouveau"))
        return msg(
            "The GPU runs under nouveau, the driver that comes with Linux. It shows a picture, but has no CUDA.");
    if (holds("vfio-pci"))
        return msg(
            "The GPU is set aside for a virtual machine (vfio-pci). The driver cannot have it until that is undone.");
    if (situation.framework != situation.torch) return how_fallback_shows(situation);
    return msg(
        "torch.cuda.is_available() says False, and programs stop with \"Found no NVIDIA driver on your system\".");
}

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    const Driver& driver = facts.driver;
    const bool wsl = facts.system.os.is(Os::wsl);
    if (driver.supposed || situation.driver_works() || facts.system.jetson || (!facts.gpus && !wsl)) return {};
    const bool no_library = driver.libcuda.outcome == Outcome::no_library;
    const bool no_module = !wsl && driver.kernel_module.is_absent() && driver.nvml.outcome != Outcome::answered &&
                           driver.libcuda.outcome != Outcome::timed_out &&
                           std::ranges::none_of(*facts.gpus, &Gpu::driven);
    if (!no_library && !no_module) return {};

    Finding finding{.evidence = all_gpus_evidence(situation), .explanation = {what_is_there(situation)}};
    if (no_module) {
        finding.evidence.push_back(kernel_evidence(facts.gpus->back()));
        finding.evidence.push_back({msg("Kernel"), msg("the nvidia module is not loaded"), "/proc/driver/nvidia"});
        append(finding.evidence, obstacles(driver.kernel));
    }
    if (driver.libcuda.outcome != Outcome::not_tried) finding.evidence.push_back(call_evidence(driver.libcuda));
    if (wsl && driver.libraries && loaded_driver_library(situation) == nullptr) {
        finding.summary = msg("the driver from Windows is here, but the loader does not look in its folder");
        finding.fix = put_on_path(msg("put WSL's driver folder on the library path"), {"/usr/lib/wsl/lib"});
    } else if (wsl) {
        finding.certainty = Certainty::likely;
        finding.summary = msg("Windows gives this WSL system no NVIDIA driver");
    } else if (no_module || (facts.system.os.is(Os::windows) && !driver.version)) {
        finding.summary = msg("your {gpu} has no NVIDIA driver loaded", {{"gpu", gpu_name(facts.gpus->front())}});
    } else {
        finding.summary = msg("the CUDA part of the NVIDIA driver, {library}, is not installed",
                              {{"library", driver.libcuda.library}});
    }
    return {finding};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const Facts& facts = situation.facts;
    const bool is_definite = symptom.id == "module-not-loading" || symptom.value("printed_by") == "nvidia-smi" ||
                             contains(symptom.text, "not loaded");
    if (!is_definite) finding.odds = std::min(finding.odds, 55);
    if (!is_definite && nvidia_is_mentioned(situation) && symptom.id != "no-device" && symptom.id != "gpu-not-seen" &&
        symptom.id != "insufficient-driver")
        finding.odds = 70;
    if (!is_definite && facts.system.container) finding.odds = std::min(finding.odds, 30);
    if (!is_definite && (driver_lists_gpu(situation) || gpu_was_reached(situation)))
        finding.odds = std::min(finding.odds, 12);
    if (!facts.hearsay) finding.odds = 0;
    finding.summary = msg("the NVIDIA driver is not installed, or did not load");
    show_machine(situation, finding);
    finding.settled_by = Command::of({"nvidia-smi"});
    if (situation.saw("secure-boot") != nullptr && !situation.has_windows_driver()) {
        finding.fix = Fix{
            .summary = msg("let Secure Boot accept the driver: enrol its key, or turn Secure Boot off in the firmware"),
            .commands = {Command::of({"mokutil", "--sb-state"})},
            .remarks = {msg("That shows whether it is on. The key is enrolled on a blue screen during the next start, "
                            "which cannot be seen over SSH. In a cloud, turn it off in the machine's settings.")}};
    } else if (symptom.value("printed_by") == "nvidia-smi" && !situation.has_windows_driver()) {
        finding.fix = Fix{.summary = msg("load the driver, and read why if that fails"),
                          .commands = {as_root({"modprobe", "nvidia"})},
                          .remarks = {msg("\"Not found\": it was not built for this kernel, as after an update. "
                                          "Install the kernel's headers and the driver's package again, and restart."),
                                      msg("\"Key was rejected\": Secure Boot blocks it. \"No such device\": the driver "
                                          "does not fit this GPU, or nouveau holds it.")}};
    }
}

}  // namespace

Cause cause() {
    return {
        .id = "driver-missing",
        .stage = Stage::driver,
        .explained_by = {"container-without-gpu", "no-gpu", "driver-dropped-gpu", "driver-too-old-for-gpu",
                         "driver-needs-open-module", "driver-needs-proprietary-module", "driver-version-mismatch",
                         "stub-driver-loaded", "vgpu-not-ready", "gpu-hardware-fault"},
        .shown_by = {{"module-not-loading", 85},
                     {"driver-not-running", 75},
                     {"no-driver", 55},
                     {"no-device", 25},
                     {"gpu-not-seen", 20},
                     {"insufficient-driver", 20},
                     {"smi-no-devices", 20},
                     {"init-failed", 20},
                     {"container-banner", 0}},
        .title = msg("there is an NVIDIA GPU, and no driver for it"),
        .meaning = msg("CUDA needs NVIDIA's own driver: a kernel module and the library libcuda. It is not installed, "
                       "or it did not load. Secure Boot and a new kernel are the usual reasons for that."),
        .signs = msg("\"Found no NVIDIA driver on your system\"; nvidia-smi is not found, or \"couldn't communicate "
                     "with the NVIDIA driver\"."),
        .cure = msg("Install the driver from your distribution's packages, and restart. Under WSL, install it in "
                    "Windows, never in Linux. The CUDA Toolkit is not needed."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::driver_missing
