#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "diagnose/toolkit_advice.h"

namespace cuwhy::diagnose::causes {
namespace {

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

Cause toolkit_too_old_for_gpu() {
    return {
        .id = "toolkit-too-old-for-gpu",
        .stage = Stage::compiling,
        .shown_by = {{"unknown-architecture", 86}},
        .title = msg("the compiler does not know the GPU yet"),
        .meaning = msg("nvcc, ptxas and NVRTC know only the GPUs that existed when they were released."),
        .signs = msg("\"Unsupported gpu architecture 'compute_89'\", or \"invalid value for --gpu-architecture\"."),
        .cure =
            msg("Use a newer toolkit. When the compiler is the one inside PyTorch, install a build for a newer CUDA."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
