#pragma once

#include "remedy/limits.h"

/// The next step, where cuwhy can name no install.
namespace cuwhy::remedy {

/// For the framework in view.
Fix no_fix(const MachineLimits& limits, const Situation& situation);

/// For an unknown GPU: no one build of PyTorch serves both the newest and the oldest.
Message builds_for_the_ends();
/// What a build of this package must have.
Fix no_known_build(const std::string& name, const Situation& situation);

}  // namespace cuwhy::remedy
