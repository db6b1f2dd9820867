#include "diagnose/context.h"

namespace cuwhy::diagnose::causes {
namespace {

void interpret(const Situation& situation, const Symptom& /*symptom*/, Finding& finding) {
    if (situation.saw("exclusive-mode") != nullptr) finding.odds = 92;
    finding.summary = msg("the GPU takes one process at a time, and another has it");
    finding.fix =
        Fix{.summary = msg("find the other process, and wait for it or choose a free GPU with CUDA_VISIBLE_DEVICES"),
            .commands = {Command::of({"nvidia-smi"})},
            .remarks = {msg("\"E. Process\" there means exclusive mode. An administrator can turn it off: nvidia-smi "
                            "--compute-mode=DEFAULT. If no process is listed, restart the machine.")}};
}

}  // namespace

Cause gpu_busy() {
    return {
        .id = "gpu-busy",
        .stage = Stage::devices,
        .explained_by = {"unusable-gpu-visible"},
        .shown_by = {{"gpu-in-use", 72}, {"one-device-fails", 20}},
        .title = msg("the GPU is held by another process"),
        .meaning = msg("In exclusive mode a GPU serves one process only. Clusters often set it."),
        .signs = msg("\"CUDA-capable device(s) is/are busy or unavailable\" (error 46)."),
        .cure = msg("Use another GPU, start one process for each GPU, or have the mode set to Default."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
