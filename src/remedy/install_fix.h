#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

/// The commands that carry out an order in the examined environment, by the tool that manages it, or in a new
/// environment with `new_python`. The summary is left to the caller.
Fix install_fix(const Order& order, const std::optional<Version>& new_python, const Situation& situation,
                const Preferences& preferences);

}  // namespace cuwhy::remedy
