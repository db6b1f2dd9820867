#include "base/text.h"
#include "diagnose/building.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "diagnose/toolkit_advice.h"

namespace cuwhy::diagnose::causes::toolkit_too_old_for_gpu {
namespace {

Findings detect(const Situation& situation) {
    const Toolkit* toolkit = building_toolkit(situation);
    for (const auto target : toolkit == nullptr ? std::vector<Capability>{} : building_targets(situation)) {
        const auto* architecture = situation.catalog.architecture(target);
        if (architecture == nullptr || !architecture->first_toolkit ||
            !toolkit->version->surely_below(*architecture->first_toolkit))
            continue;
        const Version first = *architecture->first_toolkit;
        Finding finding{
            .summary = msg("this CUDA compiler is too old to know {architecture}", {{"architecture", target.sm()}}),
            .evidence = targets_source(situation),
            .explanation = {msg("It needs CUDA {first} or newer.", {{"first", first.text()}})},
            .fix = set_arch_list(situation)};
        finding.evidence.push_back(toolkit_evidence(*toolkit));
        const Toolkit* newer = toolkit_of_release(situation.facts, situation.build.cuda.value_or(first).first(1));
        if (is_visible(situation, target)) {
            finding.fix = newer != nullptr && newer->has_nvcc.is(true) && *newer->version >= first
                              ? select_toolkit(situation.facts, *newer)
                              : get_toolkit(situation, std::max(first, situation.build.cuda.value_or(first)));
        }
        return {finding};
    }
    return {};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto refused = refused_architecture(situation, symptom);
    const auto* architecture = refused ? situation.catalog.architecture(*refused) : nullptr;
    const auto toolkit = toolkit_in_use(situation);
    // One that a toolkit has dropped can still be too new for a much older toolkit.
    if (architecture != nullptr && architecture->last_toolkit)
        finding.odds = toolkit && toolkit < architecture->first_toolkit ? 85 : 0;
    if (refused && *refused < Capability{20}) finding.odds = 0;
    if (!refused) finding.odds = 68;
    const auto first = architecture == nullptr ? std::nullopt : architecture->first_toolkit;
    finding.summary =
        refused ? msg("this CUDA compiler is too old to know {architecture}", {{"architecture", refused->sm()}})
                : msg("this CUDA compiler is too old to know your GPU");
    show_machine(situation, finding);
    if (first) finding.explanation = {msg("It needs CUDA {first} or newer.", {{"first", first->text()}})};

    // NVRTC, Triton's ptxas and the list of architectures are PyTorch's own, and no toolkit replaces them.
    const bool is_torchs_own = situation.torch != nullptr && (contains(symptom.text, "--gpu-architecture (") ||
                                                              contains(symptom.text, "Unknown CUDA arch"));
    if (is_torchs_own) {
        finding.subject = "torch";
        finding.least_cuda = first;
        finding.explanation.push_back(msg("It is the one inside PyTorch, so a newer toolkit will not help."));
        return;
    }
    const bool framework_is_new_enough = situation.build.cuda && situation.build.cuda >= first;
    finding.fix =
        first ? get_toolkit(situation, framework_is_new_enough ? situation.build.cuda
                                                               : std::max(first, std::optional(Version{11, 8})))
              : Fix{.summary =
                        msg("use a newer CUDA Toolkit, or a newer release of the package that brings this compiler")};
    finding.fix->remarks.push_back(
        msg("If you have a newer one already, an old nvcc such as /usr/bin/nvcc comes before it on PATH."));
}

}  // namespace

Cause cause() {
    return {
        .id = "toolkit-too-old-for-gpu",
        .stage = Stage::compiling,
        .shown_by = {{"unknown-architecture", 86}},
        .title = msg("the compiler does not know the GPU yet"),
        .meaning = msg("nvcc, ptxas and NVRTC know only the GPUs that existed when they were released."),
        .signs = msg("\"Unsupported gpu architecture 'compute_89'\", or \"invalid value for --gpu-architecture\"."),
        .cure =
            msg("Use a newer toolkit. When the compiler is the one inside PyTorch, install a build for a newer CUDA."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::toolkit_too_old_for_gpu
