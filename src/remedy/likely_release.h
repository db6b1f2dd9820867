#pragma once

#include "remedy/limits.h"

namespace cuwhy::remedy {

/// The one that is known, or else one that is common today.
Version likely_python(const MachineLimits& limits);

/// For a text that does not say which PyTorch failed: the middle one of the latest series that it can have been. A move
/// from there is the least that can be expected.
Version likely_series(const Situation& situation, const MachineLimits& limits, bool lacks_code);

}  // namespace cuwhy::remedy
