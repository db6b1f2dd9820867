#include "base/text.h"
#include "diagnose/context.h"

namespace cuwhy::diagnose::causes::invalid_device_ordinal {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    finding.summary = msg("the program asks for a GPU with a higher number than there is");
    finding.explanation = {
        msg("GPUs are numbered from 0, and are numbered afresh after CUDA_VISIBLE_DEVICES: with \"2,3\" they are "
            "cuda:0 and cuda:1.")};
    finding.fix = Fix{
        .summary = msg("use a lower number, or start no more processes than there are GPUs"),
        .commands = {Command::of({"nvidia-smi", "-L"})},
        .remarks = {
            msg("That lists the GPUs. Look at \"cuda:N\" in the program, and at --nproc_per_node in the command.")}};
    const Symptom* processes = situation.saw("processes");
    const Symptom* list = situation.saw("devices-variable");
    const auto visible = list == nullptr ? 0 : static_cast<int>(words(list->value("value"), ",").size());
    if (processes != nullptr && visible > 0 && to_int(processes->value("count")) > visible) {
        finding.evidence.push_back({msg("Command"), verbatim(processes->text), processes->source});
        finding.fix = Fix{
            .summary = msg("start one process for each visible GPU: --nproc_per_node={count}", {{"count", visible}})};
    } else if (contains(symptom.text, "deserialize")) {
        finding.fix = Fix{.summary = msg("load the checkpoint with torch.load(..., map_location=\"cuda:0\")")};
    }
}

}  // namespace

Cause cause() {
    return {
        .id = "invalid-device-ordinal",
        .stage = Stage::devices,
        .explained_by = {"unusable-gpu-visible", "gpu-hidden", "mig-without-instance"},
        .shown_by = {{"bad-ordinal", 84}},
        .title = msg("the program asks for a GPU that is not there"),
        .meaning = msg("The program names a GPU by a number past the last visible one. Often it was written for a "
                       "larger machine."),
        .signs = msg("\"invalid device ordinal\" (error 101), or \"Invalid device id\"."),
        .cure = msg("Lower the number, or the count of processes."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::invalid_device_ordinal
