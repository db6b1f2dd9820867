#include "base/text.h"
#include "diagnose/build_findings.h"
#include "diagnose/context.h"

namespace cuwhy::diagnose::causes::unusable_gpu_visible {
namespace {

Findings detect(const Situation& situation) {
    if (!situation.gpus_differ()) return {};
    const JudgedGpu& bad = *std::ranges::find_if(situation.gpus, &JudgedGpu::is_unusable);
    const bool is_default = &bad == &situation.gpus.front();
    const bool opens_all = situation.views(Framework::tensorflow) || situation.views(Framework::jax);
    const bool surely_fails = bad.gpu.probe.failed() || bad.verdict.fit == catalog::Fit::no;
    const std::vector<Argument> names{{"gpu", gpu_name(bad.gpu)}, framework_name(situation)};
    Finding finding{.severity = (is_default || opens_all) && surely_fails ? Severity::error : Severity::warning,
                    .certainty = bad.gpu.ordinal ? Certainty::proven : Certainty::likely,
                    .subject = situation.framework == nullptr ? "" : situation.framework->name,
                    .summary = bad.lacks_code() ? msg("this {framework} cannot use one of your GPUs, the {gpu}", names)
                                                : msg("no kernel runs on one of your GPUs, the {gpu}", names)};
    for (const auto& judged : situation.gpus) {
        finding.evidence.push_back(gpu_evidence(situation, judged.gpu));
        finding.evidence.push_back({{}, judged.is_unusable() ? msg("cannot be used") : msg("can be used"), ""});
        if (judged.gpu.probe.failed()) finding.evidence.push_back(call_evidence(judged.gpu.probe));
    }
    if (bad.lacks_code()) finding.evidence.push_back(package_evidence(*situation.framework));
    if (bad.lacks_code() && !situation.build.targets.empty()) finding.evidence.push_back(targets_evidence(situation));
    finding.explanation = {msg("Programs that use only device 0 work. Those that use every GPU fail.")};
    if (is_default)
        finding.explanation = {msg("It is CUDA's device 0, so programs take it unless they are told otherwise.")};
    if (opens_all)
        finding.explanation = {
            msg("{framework} opens every GPU that it can see, so this one can stop it from using the others.", names)};
    return {finding};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto ordinal = to_int(symptom.value("ordinal"));
    // Device 0 failing says nothing of the others; and no memory is another cause.
    if (!ordinal || (*ordinal == 0 && situation.gpus.size() < 2) ||
        symptom.value("error") == "CUDA_ERROR_OUT_OF_MEMORY") {
        finding.odds = 0;
        return;
    }
    std::vector<std::string> good;
    for (int index = 0; index < std::clamp(*ordinal, 2, 16); ++index) {
        if (index != *ordinal) good.push_back(std::to_string(index));
    }
    finding.summary =
        msg("CUDA's device {ordinal} cannot be used, and TensorFlow opens every GPU", {{"ordinal", *ordinal}});
    show_machine(situation, finding);
    finding.fix = Fix{
        .summary = msg("show programs only the GPUs that they can use"),
        .commands = {{Command::Kind::set, {"CUDA_VISIBLE_DEVICES", join(good, ",")}}},
        .remarks = {msg("These are CUDA's own numbers, as in the log. nvidia-smi may number the GPUs differently.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "unusable-gpu-visible",
        .stage = Stage::devices,
        .shown_by = {{"one-device-fails", 85},
                     {"no-kernel-image", 0},
                     {"gpu-unsupported", 0},
                     {"gpu-too-old", 0},
                     {"bad-ordinal", 0},
                     {"gpu-in-use", 0}},
        .is_per_framework = true,
        .lies_at = Span{Layer::gpu, Layer::framework},
        .title = msg("one GPU of several cannot be used"),
        .meaning = msg("The framework has code for some of the GPUs and not for others. A program that touches one of "
                       "the others fails."),
        .signs =
            msg("\"no kernel image is available\" or CUDA_ERROR_INVALID_DEVICE, although the main GPU is supported."),
        .cure = msg("Set CUDA_VISIBLE_DEVICES to the good GPUs. Use their UUIDs: CUDA does not number GPUs as "
                    "nvidia-smi does. \"cuwhy pick torch\" tells whether one build serves them all."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::unusable_gpu_visible
