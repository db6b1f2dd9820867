#pragma once

#include "lint/prediction.h"

/// Fixes as changes to the project's own lines. They are shown, and never run.
namespace cuwhy::lint {

/// This build of PyTorch, with its companions and its index, in the place of what the step asks for.
Fix ask_for(const catalog::Build& build, const InstallStep& step, const Context& context);
/// The same for another framework, in the place of `old`.
Fix ask_for(const remedy::Selection& selection, const Demand& old, const InstallStep& step, const Context& context);

/// The index beside PyPI, not in its place.
Fix keep_pypi(const Written& index, const Context& context);

/// An image of the same kind for this CUDA.
Fix other_image(const Image& image, const Version& cuda, const std::optional<Version>& torch, const Context& context);

}  // namespace cuwhy::lint
