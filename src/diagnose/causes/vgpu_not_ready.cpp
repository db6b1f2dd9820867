#include "diagnose/context.h"

namespace cuwhy::diagnose::causes::vgpu_not_ready {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    if (symptom.id != "not-licensed" && situation.saw("virtual-gpu") == nullptr) finding.odds = 0;
    finding.summary = msg("this virtual GPU is not ready for CUDA");
    show_machine(situation, finding);
    finding.fix =
        Fix{.summary = msg("ask the administrator for its licence, and for the guest driver that fits the host"),
            .commands = {Command::of({"nvidia-smi", "-q"})},
            .remarks = {msg("Send them the \"License Status\" from that. Some features, such as unified memory, must "
                            "also be turned on in the host.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "vgpu-not-ready",
        .stage = Stage::driver,
        .shown_by = {{"not-licensed", 88}, {"not-supported", 70}, {"gpu-in-use", 86}, {"gpu-not-in-driver", 80}},
        .title = msg("a virtual GPU lacks its licence or its driver"),
        .meaning = msg("A virtual GPU (GRID) needs a special guest driver that matches the host, and a licence. "
                       "Without them it is slow, or refuses CUDA."),
        .signs = msg("\"Unlicensed\" in nvidia-smi -q, error 102, or \"operation not supported\" on a GPU with a name "
                     "like A100D-4C."),
        .cure = msg("Only the administrator or the cloud provider can repair it."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::vgpu_not_ready
