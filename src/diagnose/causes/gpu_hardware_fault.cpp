#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/symptoms.h"

namespace cuwhy::diagnose::causes {
namespace {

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
    finding.settled_by = kernel_log();
    finding.fix = memory ? Fix{.summary = msg("reset the GPU, or restart the machine"),
                               .commands = {Command::of({"sudo", "nvidia-smi", "--gpu-reset"})},
                               .remarks = {msg("No program may be using it. If the error comes back, the card's memory "
                                               "is faulty: have it replaced, or take another machine.")}}
                         : Fix{.summary = msg("turn the machine off and on. If it comes back, check the card's power "
                                              "cables, its seat and its cooling"),
                               .remarks = {msg("Installing other versions of CUDA or of the framework will not help. "
                                               "On a rented machine, ask for another.")}};
}

}  // namespace

Cause gpu_hardware_fault() {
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
        .title = msg("the GPU has a hardware fault"),
        .meaning = msg("The card dropped off the bus, found errors in its memory, or did not start. Power, heat and a "
                       "poor connection are the usual reasons."),
        .signs =
            msg("\"GPU has fallen off the bus\" (Xid 79), \"uncorrectable ECC error\", or \"RmInitAdapter failed\"."),
        .cure = msg("Restart from cold. Check power, seating and cooling. Have the card replaced if it goes on."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
