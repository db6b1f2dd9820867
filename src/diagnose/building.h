#pragma once

#include "diagnose/diagnose.h"

/// What the rules about compiling have in common.
namespace cuwhy::diagnose {

/// The toolkit whose nvcc would compile an extension. Null without `--build`, or when its version is not known.
const Toolkit* building_toolkit(const Situation& situation);

/// The architectures that a build would ask nvcc for: those of TORCH_CUDA_ARCH_LIST, else the visible GPUs'.
std::vector<Capability> building_targets(const Situation& situation);
/// The code that TORCH_CUDA_ARCH_LIST asks for. Empty when it is not set, or has names such as "Ampere".
CodeSet listed_targets(const Facts& facts);
/// The value of TORCH_CUDA_ARCH_LIST for the visible GPUs.
std::string arch_list(const Situation& situation);

/// Whether this is a visible GPU's own architecture.
bool is_visible(const Situation& situation, Capability capability);

/// Compiles a package again, against the PyTorch that is there. With no name, that of the current folder.
Fix rebuild(const Situation& situation, const std::string& package);

/// For a package that has no builds to choose among, and must not move PyTorch.
Fix install_alone(const Situation& situation, const std::string& requirement);
/// For a package that pins its PyTorch, where the text does not say which one is there.
Fix reinstall(const Situation& situation, const std::string& package);

Evidence toolkit_evidence(const Toolkit& toolkit);

}  // namespace cuwhy::diagnose
