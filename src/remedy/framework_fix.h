#pragma once

#include "remedy/builds.h"
#include "remedy/change.h"

/// Installs for TensorFlow, JAX, CuPy and ONNX Runtime.
namespace cuwhy::remedy {

/// The releases that pip could put in the place of the framework in view: its own version first, then the newest.
std::vector<Change> replacements(const Situation& situation, const Needs& needs);

Fix replacement_fix(const Replacement& replacement, const Situation& situation, const Preferences& preferences);

/// When no release fits.
Fix no_replacement(const Situation& situation);

}  // namespace cuwhy::remedy
