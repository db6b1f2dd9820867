#pragma once

#include "remedy/build_search.h"

namespace cuwhy::remedy {

/// A change in words and commands.
Fix fix_for(const Change& change, const MachineLimits& limits, const Situation& situation,
            const Preferences& preferences);

/// `install PyTorch 2.9.0 for CUDA 12.6`
Message summary_of(const Selection& selection, const std::optional<Version>& new_python, const Situation& situation);

/// What the commands cannot do for a build other than PyTorch's. `torch` is the one beside it, if any.
Message remark_on(const Build& build, const Build* torch);

}  // namespace cuwhy::remedy
