#include "base/text.h"
#include "diagnose/commands.h"
#include "diagnose/context.h"
#include "diagnose/symptoms.h"

namespace cuwhy::diagnose::causes::gpu_hardware_fault {
namespace {

Fix reset_gpu(const Situation& situation) {
    return {.summary = msg("reset the GPU, or restart the machine"),
            .commands = {as_administrator(situation, {"nvidia-smi", "--gpu-reset"})},
            .remarks = {msg("No program may be using it. If the error comes back, the card's memory is faulty: have it "
                            "replaced, or take another machine.")}};
}

Fix start_from_cold() {
    return {
        .summary = msg(
            "turn the machine off and on. If it comes back, check the card's power cables, its seat and its cooling"),
        .remarks = {msg("Installing other versions of CUDA or of the framework will not help. On a rented machine, ask "
                        "for another.")}};
}

/// `NVRM: Xid (PCI:0000:01:00): 79, pid=...`. Many numbers are a program's own faults, and do not count.
bool tells_of_fault(std::string_view line, const catalog::Catalog& catalog) {
    const auto number = to_int(before(after(after(line, "Xid ("), "): "), ","));
    const auto* xid = number ? catalog.error_code("xid", *number) : nullptr;
    return (xid != nullptr && xid->symptom == "hardware-fault") || contains(line, "fallen off the bus") ||
           contains(line, "RmInitAdapter failed");
}

Findings detect(const Situation& situation) {
    const auto& log = situation.facts.driver.kernel.log;
    const auto lines = log.value_or();
    const auto line = std::find_if(lines.rbegin(), lines.rend(),
                                   [&](const auto& one) { return tells_of_fault(one, situation.catalog); });
    if (line == lines.rend()) return {};
    Finding finding{.certainty = Certainty::likely,
                    .summary = msg("the GPU itself has failed, not the software"),
                    .evidence = {{msg("Kernel"), verbatim(*line), log.source()}}};
    const auto gpus = situation.facts.gpus.value_or();
    // A job or a container sees the whole bus, but is given only some of its GPUs.
    const bool has_its_share = situation.driver_works() &&
                               (situation.facts.system.container || situation.facts.variables.contains("SLURM_JOB_ID"));
    // Only a GPU that the driver has now lost makes it more than history.
    const auto is_lost = [&](const Gpu& gpu) {
        return ((!gpu.driven && !has_its_share) || gpu.probe.failed()) && gpu.kernel_driver != "vfio-pci";
    };
    if (situation.facts.driver.libcuda.outcome == DriverCall::Outcome::not_tried ||
        std::ranges::none_of(gpus, is_lost)) {
        finding.severity = Severity::note;
        finding.summary = msg("the kernel log tells of an earlier fault of a GPU");
        return {finding};
    }
    if (situation.driver_works()) finding.severity = Severity::warning;
    show_machine(situation, finding);
    finding.fix = start_from_cold();
    return {finding};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    // After these, a new process may well work.
    if (symptom.id == "adapter-failed" && situation.saw("smi-no-devices") != nullptr) finding.odds = 66;
    finding.summary = certainty_of(finding.odds) == Certainty::possible
                          ? msg("the GPU itself may have failed")
                          : msg("the GPU itself has failed, not the software");
    show_machine(situation, finding);
    if (!symptom.value("meaning").empty() && symptom.value("name").starts_with("Xid")) {
        finding.explanation = {
            msg("{name}: {meaning}.", {{"name", symptom.value("name")}, {"meaning", symptom.value("meaning")}})};
    }
    const bool memory =
        contains(lower(symptom.text + symptom.value("meaning")), "ecc") || contains(symptom.value("meaning"), "memory");
    finding.settled_by = kernel_log(situation);
    finding.fix = memory ? reset_gpu(situation) : start_from_cold();
}

}  // namespace

Cause cause() {
    return {
        .id = "gpu-hardware-fault",
        .stage = Stage::driver,
        .explained_by = {"driver-needs-open-module", "driver-needs-proprietary-module", "driver-dropped-gpu"},
        .shown_by = {{"hardware-fault", 88},
                     {"adapter-failed", 62},
                     {"smi-no-devices", 45},
                     {"launch-failure", 25},
                     {"unknown-error", 20},
                     {"unknown-at-start", 0},
                     {"nvml-unknown", 15}},
        .spoils_the_process = true,
        .lies_at = Span{Layer::gpu, Layer::gpu},
        .title = msg("the GPU has a hardware fault"),
        .meaning = msg("The card dropped off the bus, found errors in its memory, or did not start. Power, heat and a "
                       "poor connection are the usual reasons."),
        .signs =
            msg("\"GPU has fallen off the bus\" (Xid 79), \"uncorrectable ECC error\", or \"RmInitAdapter failed\"."),
        .cure = msg("Restart from cold. Check power, seating and cooling. Have the card replaced if it goes on."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::gpu_hardware_fault
