#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

/// Gives a finding's fix the install of what it `wants`. Where no build fits, the fix is what `pick` would say.
void install_wanted(Finding& finding, const Situation& situation, const Preferences& preferences);

}  // namespace cuwhy::remedy
