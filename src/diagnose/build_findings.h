#pragma once

#include "diagnose/evidence.h"

/// What the rules about a build against a GPU or a driver have in common.
namespace cuwhy::diagnose {

/// With the weight that the problem has, and the GPU, the build and the interpreter as evidence.
Finding build_finding(const Situation& situation, const JudgedGpu& judged, catalog::Obstacle obstacle, Message summary);

void set_weight(Finding& finding, catalog::Weight weight);

/// Whether the framework has its own CUDA libraries, so that no toolkit matters to it.
bool brings_own_cuda(const Situation& situation);

/// The clues that people chase in vain: the version of nvcc, and the need for a toolkit.
Message toolkit_is_harmless(const Situation& situation);

/// What the user sees of it. PyTorch's own words differ from rule to rule.
Message how_missing_code_shows(const Situation& situation, Message with_torch);
/// What the framework in view does when it cannot have the GPU. Not for PyTorch.
Message how_fallback_shows(const Situation& situation);

/// Another framework here has CUDA, so this one may be only a dependency that nobody wants on the GPU.
bool is_beside_a_cuda_build(const Situation& situation);

/// For a rule that knows that nothing can make this GPU work.
Fix run_on_the_cpu(Message why);

/// The id of the cause that an obstacle belongs to.
std::string_view cause_of(catalog::Obstacle obstacle);

}  // namespace cuwhy::diagnose
