#pragma once

#include "model/installed.h"
#include "remedy/installers.h"

namespace cuwhy::remedy {

/// The commands that make exactly this exchange, and touch nothing else.
Fix undo_fix(const Exchange& exchange, const Contents& now, const Python& python, const Destination& to,
             const Preferences& preferences);

}  // namespace cuwhy::remedy
