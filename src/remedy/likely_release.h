#pragma once

#include "remedy/limits.h"

namespace cuwhy::remedy {

struct LikelyRelease {
    Version series;
    /// The one that is known, or else one that is common with that series.
    Version python;
    /// The major release of CUDA after its own.
    int next_cuda = 0;
};

/// For a text that does not say which PyTorch failed: one of the latest series that it can have been. A move from there
/// is the least that can be expected.
LikelyRelease likely_release(const Situation& situation, const MachineLimits& limits, bool lacks_code);

}  // namespace cuwhy::remedy
