#include "base/text.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes {
namespace {

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    const auto* list = facts.variable("CUDA_VISIBLE_DEVICES");
    if (list == nullptr || !facts.gpus || !situation.gpus.empty()) return {};
    Finding finding{.summary = msg("CUDA_VISIBLE_DEVICES hides every GPU"), .evidence = all_gpus_evidence(situation)};
    finding.evidence.push_back({msg("Variable"), verbatim("CUDA_VISIBLE_DEVICES=\"" + *list + "\""), ""});
    finding.explanation = {
        msg("It must list GPUs by their numbers, from 0, or by their UUIDs. nvidia-smi ignores it, and so still shows "
            "the GPU.")};
    if (facts.variable("SLURM_JOB_ID") != nullptr) {
        finding.fix =
            Fix{.summary = msg(
                    "ask for a GPU when you start the job, with --gres=gpu:1, and do not set the variable yourself")};
    }
    return {finding};
}

}  // namespace

Cause gpu_hidden() {
    return {
        .id = "gpu-hidden",
        .stage = Stage::devices,
        .title = msg("a variable hides every GPU"),
        .meaning = msg("CUDA_VISIBLE_DEVICES lists the GPUs that a program may see. The list ends at the first entry "
                       "that names no GPU, so an empty value, -1, \"all\" or too high a number leaves none."),
        .signs = msg("\"No CUDA GPUs are available\" or CUDA_ERROR_NO_DEVICE, while nvidia-smi shows the GPU."),
        .cure = msg("Remove the variable, or set it to 0. Look for it in your shell's start-up file, and in the "
                    "program (os.environ)."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes
