#include "diagnose/commands.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::gpu_busy {
namespace {

bool is_taken(const Gpu& gpu) {
    return gpu.use.mode == GpuUse::Mode::prohibited ||
           (gpu.use.mode == GpuUse::Mode::exclusive && gpu.use.processes > 0);
}

Findings detect(const Situation& situation) {
    // Under MPS, its server holds the GPU for everyone.
    if (situation.gpus.empty() || situation.facts.variable("CUDA_MPS_PIPE_DIRECTORY") != nullptr) return {};
    const Gpu& first = situation.gpus.front().gpu;
    if (!is_taken(first) || first.probe.outcome == DriverCall::Outcome::answered) return {};
    const bool is_closed = first.use.mode == GpuUse::Mode::prohibited;
    Finding finding{.summary = is_closed ? msg("your {gpu} is closed to all programs", {{"gpu", gpu_name(first)}})
                                         : msg("your {gpu} takes one process at a time, and another has it",
                                               {{"gpu", gpu_name(first)}}),
                    .evidence = {gpu_evidence(situation, first),
                                 {msg("Mode"), verbatim(is_closed ? "Prohibited" : "Exclusive_Process"),
                                  situation.facts.driver.nvml.library}},
                    .fix = is_closed ? Fix{.summary = msg("have an administrator open it"),
                                           .commands = {as_administrator(situation, {"nvidia-smi", "--id=" + first.uuid,
                                                                                     "--compute-mode=DEFAULT"})}}
                                     : Fix{.summary = msg("see which process that is, and wait for it"),
                                           .commands = {Command::of({"nvidia-smi"})}}};
    if (auto elsewhere = show_free_gpus(situation, is_taken)) finding.fix = std::move(elsewhere);
    return {finding};
}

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

Cause cause() {
    return {
        .id = "gpu-busy",
        .stage = Stage::devices,
        .explained_by = {"unusable-gpu-visible"},
        .shown_by = {{"gpu-in-use", 72}, {"one-device-fails", 20}},
        .title = msg("the GPU is held by another process"),
        .meaning = msg("In exclusive mode a GPU serves one process only. Clusters often set it."),
        .signs = msg("\"CUDA-capable device(s) is/are busy or unavailable\" (error 46)."),
        .cure = msg("Use another GPU, start one process for each GPU, or have the mode set to Default."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::gpu_busy
