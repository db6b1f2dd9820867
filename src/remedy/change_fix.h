#pragma once

#include "remedy/builds.h"

namespace cuwhy::remedy {

/// A change in words and commands.
Fix fix_for(const Change& change, const Needs& needs, const Situation& situation, const Preferences& preferences);

}  // namespace cuwhy::remedy
