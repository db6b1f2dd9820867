#include "diagnose/context.h"
#include "diagnose/program_bugs.h"

namespace cuwhy::diagnose::causes::cuda_init_after_fork {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    if (symptom.id == "init-failed" && situation.saw("data-loader") != nullptr) finding.odds = 75;
    finding.summary = msg("a forked child process uses CUDA, after its parent did");
    show_own_frame(situation, {symptom.id}, finding);
    finding.explanation = {msg("CUDA does not survive a fork. Your set-up is fine.")};
    finding.fix = Fix{.summary = msg("start the children afresh: call multiprocessing.set_start_method(\"spawn\") "
                                     "under if __name__ == \"__main__\""),
                      .remarks = {msg("For a DataLoader, it is better to keep CUDA out of the dataset, and to move "
                                      "each batch to the GPU in the training loop.")}};
    if (situation.saw("vllm") != nullptr) {
        finding.fix = Fix{.summary = msg("have vLLM start its workers afresh"),
                          .commands = {{Command::Kind::set, {"VLLM_WORKER_MULTIPROC_METHOD", "spawn"}}}};
    }
}

}  // namespace

Cause cause() {
    return {
        .id = "cuda-init-after-fork",
        .stage = Stage::program,
        .shown_by = {{"forked", 96}, {"init-failed", 45}},
        .title = msg("CUDA is used in a forked child"),
        .meaning = msg("On Linux, Python starts worker processes by copying the parent. A copy of a process that has "
                       "started CUDA cannot use it."),
        .signs = msg("\"Cannot re-initialize CUDA in forked subprocess\", or \"initialization error\" in a worker."),
        .cure = msg("Use the \"spawn\" start method, or use no CUDA before the workers start."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::cuda_init_after_fork
