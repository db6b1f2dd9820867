#pragma once

#include "remedy/build_search.h"

namespace cuwhy::remedy {

/// All that might clear a finding, the gentlest first. None of it has been tried.
std::vector<Change> changes_to_try(const BuildSearch& search, const Finding& finding, const Situation& view,
                                   const Preferences& preferences);

/// The ways to get one of these builds of PyTorch when none fits as things are, gentlest first.
std::vector<Change> roundabout_changes(const BuildSearch& search, const Builds& builds);

/// The package that a finding is about, where that is tied to the installed PyTorch; else empty.
std::string follower_at_fault(const Finding& finding, const Situation& view);

}  // namespace cuwhy::remedy
