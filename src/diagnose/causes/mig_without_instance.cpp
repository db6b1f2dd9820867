#include "diagnose/commands.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::mig_without_instance {
namespace {

Findings detect(const Situation& situation) {
    const auto has_no_slice = [](const JudgedGpu& judged) {
        return judged.gpu.use.mig_instances && judged.gpu.use.mig_instances->empty();
    };
    if (situation.gpus.empty() || !std::ranges::all_of(situation.gpus, has_no_slice)) return {};
    const Gpu& gpu = situation.gpus.front().gpu;
    return {{.summary = msg("the GPU is in MIG mode, and has no instance to run on"),
             .evidence = {gpu_evidence(situation, gpu),
                          {verbatim("MIG"), msg("on, with no instance"), situation.facts.driver.nvml.library}},
             .fix = Fix{.summary = msg("turn MIG off, or have an instance created"),
                        .commands = {as_root({"nvidia-smi", "--id=" + gpu.uuid, "-mig", "0"})},
                        .remarks = {msg("This needs an administrator, and no program may be using the GPU.")}}}};
}

void interpret(const Situation& situation, const Symptom& /*symptom*/, Finding& finding) {
    if (situation.saw("mig-enabled") == nullptr || situation.saw("mig-instance") != nullptr) finding.odds = 0;
    finding.summary = msg("the GPU is in MIG mode, and has no instance to run on");
    finding.fix =
        Fix{.summary = msg("turn MIG off, or have an instance created"),
            .commands = {as_root({"nvidia-smi", "-mig", "0"})},
            .remarks = {
                msg("This needs an administrator, and changes every GPU of the machine. Add -i NUMBER for just one.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "mig-without-instance",
        .stage = Stage::devices,
        .shown_by = {{"no-device", 85}, {"init-failed", 85}, {"gpu-not-seen", 85}, {"bad-ordinal", 80}},
        .title = msg("MIG is on, and no instance exists"),
        .meaning =
            msg("MIG splits a GPU into instances, and programs can use only those. They are gone after every restart."),
        .signs = msg("nvidia-smi shows MIG as \"Enabled\" and \"No MIG devices found\", and programs find no GPU."),
        .cure = msg("Turn MIG off, or create an instance with nvidia-smi mig -cgi PROFILE -C."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::mig_without_instance
