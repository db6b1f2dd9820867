#include "base/text.h"
#include "diagnose/context.h"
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

/// How surely this value leaves no GPU.
int odds_of_hiding(const std::string& value, const Situation& situation) {
    const auto first = before(value, ",");
    if (first.starts_with("GPU-") || first.starts_with("MIG-")) return 30;
    const auto index = to_int(trim(first));
    if (!index) return value.empty() || value.starts_with('-') || value == "all" || value == "none" ? 90 : 30;
    if (*index == 0) return 0;
    return situation.gpus.size() > static_cast<size_t>(*index) ? 20 : 75;
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const bool might_be = symptom.id == "no-device" && driver_lists_gpu(situation);
    finding.odds = might_be ? 40 : std::min(finding.odds, 15);
    finding.summary = msg("CUDA_VISIBLE_DEVICES hides every GPU");
    for (const auto& setting : situation.symptoms) {
        const int odds = setting.id == "devices-variable" ? odds_of_hiding(setting.value("value"), situation) : 0;
        if (odds <= finding.odds) continue;
        finding.odds = symptom.id == "bad-ordinal" && odds < 90 ? 0 : odds;
        finding.evidence.resize(1);
        finding.evidence.push_back({msg("Variable"), verbatim(setting.text), setting.source});
    }
    finding.explanation = {
        msg("GPUs are numbered from 0. An empty value, -1, or the number of a GPU that is not there leaves none. "
            "nvidia-smi ignores the variable.")};
    finding.fix = Fix{.summary = msg("remove the variable, or set it to 0"),
                      .commands = {{Command::Kind::unset, {"CUDA_VISIBLE_DEVICES"}}},
                      .remarks = {msg("Look for it in the program too, as os.environ[\"CUDA_VISIBLE_DEVICES\"]. Inside "
                                      "a cluster job, ask for a GPU instead.")}};
}

}  // namespace

Cause gpu_hidden() {
    return {
        .id = "gpu-hidden",
        .stage = Stage::devices,
        .shown_by = {{"no-device", 15}, {"init-failed", 0}, {"gpu-not-seen", 0}, {"bad-ordinal", 0}},
        .title = msg("a variable hides every GPU"),
        .meaning = msg("CUDA_VISIBLE_DEVICES lists the GPUs that a program may see. The list ends at the first entry "
                       "that names no GPU, so an empty value, -1, \"all\" or too high a number leaves none."),
        .signs = msg("\"No CUDA GPUs are available\" or CUDA_ERROR_NO_DEVICE, while nvidia-smi shows the GPU."),
        .cure = msg("Remove the variable, or set it to 0. Look for it in your shell's start-up file, and in the "
                    "program (os.environ)."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
