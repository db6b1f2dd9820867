#include "diagnose/building.h"
#include "diagnose/context.h"
#include "diagnose/toolkit_advice.h"

namespace cuwhy::diagnose::causes::toolkit_dropped_gpu {
namespace {

Findings detect(const Situation& situation) {
    const Toolkit* toolkit = building_toolkit(situation);
    for (const auto target : toolkit == nullptr ? std::vector<Capability>{} : building_targets(situation)) {
        const auto* architecture = situation.catalog.architecture(target);
        if (architecture == nullptr || !architecture->last_toolkit || *toolkit->version <= *architecture->last_toolkit)
            continue;
        const Version last = *architecture->last_toolkit;
        Finding finding{
            .summary = msg("this CUDA compiler no longer knows {architecture}", {{"architecture", target.sm()}}),
            .evidence = targets_source(situation),
            .explanation = {msg("CUDA {last} was the last that did.", {{"last", last.text()}})},
            .fix = is_visible(situation, target)
                       ? get_toolkit(situation, std::min(last, situation.build.cuda.value_or(last)))
                       : set_arch_list(situation)};
        finding.evidence.push_back(toolkit_evidence(*toolkit));
        return {finding};
    }
    return {};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto refused = refused_architecture(situation, symptom);
    const auto* architecture = refused ? situation.catalog.architecture(*refused) : nullptr;
    const bool ancient = refused && *refused < Capability{20};
    const auto toolkit = toolkit_in_use(situation);
    if (!ancient && (architecture == nullptr || !architecture->last_toolkit ||
                     (toolkit && toolkit < architecture->first_toolkit))) {
        finding.odds = 0;
        return;
    }
    const std::vector<Argument> names{{"architecture", refused->sm()},
                                      {"number", refused->number},
                                      {"last", ancient ? "6.5" : architecture->last_toolkit->text()}};
    finding.summary = msg("this CUDA compiler no longer knows {architecture}", names);
    finding.explanation = {msg("CUDA {last} was the last that did.", names)};
    finding.fix =
        Fix{.summary = msg("take compute_{number} and {architecture} out of the build's flags", names),
            .remarks = {msg("They are in -gencode or -arch in the Makefile or setup.py, in CMAKE_CUDA_ARCHITECTURES, "
                            "or in TORCH_CUDA_ARCH_LIST. If your own GPU is that old, use CUDA {last} instead.",
                            names)}};
    const Gpu* gpu = known_gpu(situation);
    if (gpu != nullptr && !ancient && gpu->capability->generation() == refused->generation())
        finding.fix = get_toolkit(situation, architecture->last_toolkit);
}

}  // namespace

Cause cause() {
    return {
        .id = "toolkit-dropped-gpu",
        .stage = Stage::compiling,
        .shown_by = {{"unknown-architecture", 90}},
        .title = msg("the compiler no longer knows the architecture"),
        .meaning = msg("CUDA 9 dropped sm_20, CUDA 11 sm_30, CUDA 12 sm_35 and sm_37, and CUDA 13 everything below "
                       "sm_75. Old build files still list them."),
        .signs = msg("\"Unsupported gpu architecture 'compute_35'\"."),
        .cure = msg("Take the architecture out of the flags. If your GPU needs it, use an older toolkit."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::toolkit_dropped_gpu
