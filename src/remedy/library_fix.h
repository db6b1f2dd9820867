#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

/// For a library that the framework in view does not find, or finds a bad copy of. The least change comes first.
Fix library_fix(const Situation& situation, const Preferences& preferences);

}  // namespace cuwhy::remedy
