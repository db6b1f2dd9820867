#include "diagnose/build_findings.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::diagnose {

using catalog::Obstacle;
using catalog::Weight;

void set_weight(Finding& finding, Weight weight) {
    finding.certainty = Certainty::possible;
    finding.severity = weight == Weight::caveat ? Severity::note : Severity::warning;
    if (weight != Weight::proven && weight != Weight::likely) return;
    finding.severity = Severity::error;
    finding.certainty = weight == Weight::proven ? Certainty::proven : Certainty::likely;
}

Finding build_finding(const Situation& situation, const JudgedGpu& judged, Obstacle obstacle, Message summary) {
    Finding finding{.subject = situation.framework->name, .summary = std::move(summary)};
    if (const auto* problem = judged.verdict.find(obstacle)) set_weight(finding, problem->weight);
    finding.evidence = {gpu_evidence(situation, judged.gpu), package_evidence(*situation.framework)};
    if (!situation.build.targets.empty()) finding.evidence.push_back(targets_evidence(situation));
    append(finding.evidence, driver_evidence(situation));
    append(finding.evidence, python_evidence(situation.facts));
    return finding;
}

bool brings_own_cuda(const Situation& situation) {
    const Package* torch = situation.torch;
    if (torch == nullptr && situation.framework != nullptr) {
        const auto is_from_wheel = [](const loader::Load& load) {
            return cuda_part_of(path::filename(load.name)).empty() ||
                   (load.was_found() && contains(replace_all(load.trail.back().path, "\\", "/"), "/nvidia/"));
        };
        return std::ranges::all_of(situation.loads, is_from_wheel);
    }
    if (torch == nullptr) return true;
    return situation.torch_row != nullptr || !torch->variant().empty() || torch->installer == Installer::conda ||
           !torch->backend.is(Backend::cuda);
}

Message toolkit_is_harmless(const Situation& situation) {
    if (!brings_own_cuda(situation) || situation.framework != situation.torch) return {};
    const auto& toolkits = situation.facts.toolkits;
    if (toolkits.empty() || !toolkits.front().on_path || !toolkits.front().version) {
        return msg("You do not need to install a CUDA Toolkit: PyTorch brings its own CUDA.");
    }
    return msg("nvcc says {version}, and that plays no part: PyTorch brings its own CUDA. Leave the toolkit alone.",
               {{"version", toolkits.front().version->text()}});
}

Message how_missing_code_shows(const Situation& situation, Message with_torch) {
    if (situation.torch != nullptr) return with_torch;
    if (situation.views(Framework::tensorflow))
        return msg("TensorFlow passes over such a GPU with one line in its log, or stops when it opens it.");
    return msg("The GPU is listed, but real work fails, usually with \"no kernel image is available\".");
}

Message how_fallback_shows(const Situation& situation) {
    if (situation.views(Framework::tensorflow))
        return msg("TensorFlow does not stop. It lists no GPU, and quietly runs on the CPU.");
    if (situation.views(Framework::jax))
        return msg("JAX does not stop. It prints one warning, and quietly runs on the CPU.");
    if (situation.views(Framework::onnxruntime))
        return msg("ONNX Runtime does not stop. It leaves out CUDAExecutionProvider, and quietly runs on the CPU.");
    return msg("{framework} cannot use the GPU. It stops, or quietly runs on the CPU.", {framework_name(situation)});
}

bool is_beside_a_cuda_build(const Situation& situation) {
    return std::ranges::any_of(*situation.facts.packages, [&](const Package& other) {
        return &other != situation.framework && other.is_framework() && other.backend.is(Backend::cuda);
    });
}

Fix run_on_the_cpu(Message why) {
    return {.summary = msg("run on the CPU, or on another machine"),
            .remarks = {msg("To run on the CPU, write device=\"cpu\" where the program says \"cuda\", and "
                            "remove its .cuda() calls."),
                        std::move(why)}};
}

std::string_view cause_of(Obstacle obstacle) {
    switch (obstacle) {
        case Obstacle::gpu_newer:
        case Obstacle::ptx_predates_gpu: return "gpu-newer-than-build";
        case Obstacle::gpu_older: return "gpu-older-than-build";
        case Obstacle::ptx_too_new: return "driver-too-old-for-ptx";
        case Obstacle::packed_too_new:
        case Obstacle::driver_too_old: return "driver-too-old";
        default: return "gpu-missing-from-build";
    }
}

}  // namespace cuwhy::diagnose
