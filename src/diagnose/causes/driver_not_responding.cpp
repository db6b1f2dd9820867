#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::driver_not_responding {
namespace {

Findings detect(const Situation& situation) {
    using Outcome = DriverCall::Outcome;
    const Driver& driver = situation.facts.driver;
    const bool crashed = driver.libcuda.outcome == Outcome::crashed;
    const bool cuda_stopped = crashed || driver.libcuda.outcome == Outcome::timed_out;
    if (!cuda_stopped && driver.nvml.outcome != Outcome::timed_out) return {};
    return {
        {.severity = Severity::warning,
         .certainty = crashed ? Certainty::likely : Certainty::possible,
         .summary = crashed ? msg("the NVIDIA driver crashed when it was called")
                            : msg("the NVIDIA driver did not answer in time"),
         .evidence = {cuda_stopped ? call_evidence(driver.libcuda) : call_evidence(driver.nvml)},
         .explanation = {crashed
                             ? msg("Other programs will probably crash in the same way.")
                             : msg("A healthy driver can need many seconds to wake up, above all with several GPUs.")},
         .fix = crashed ? Fix{.summary = msg("restart the machine. If that does not help, install the driver again")}
                        : Fix{.summary = msg("run cuwhy again with --timeout 120. If the driver still does not answer, "
                                             "restart the machine")}}};
}

}  // namespace

Cause cause() {
    return {
        .id = "driver-not-responding",
        .stage = Stage::driver,
        .title = msg("the driver hangs or crashes"),
        .meaning = msg("cuwhy calls the driver from a separate process, and that process crashed or ran out of time. "
                       "The driver may only be slow to wake up."),
        .signs = msg("nvidia-smi hangs, or a program stops at its first CUDA call."),
        .cure = msg("Try again with a longer --timeout. Then restart the machine, and then install the driver again."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::driver_not_responding
