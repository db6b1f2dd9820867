#pragma once

#include "model/installed.h"
#include "remedy/change.h"

namespace cuwhy::remedy {

/// The commands that take the environment from `now` back to `before`. Empty when the two are the same.
Fix undo_fix(const std::vector<Installed>& before, const std::vector<Installed>& now, const Situation& situation,
             const Preferences& preferences);

/// Why `fix` must leave this to the user; empty when it only runs the examined environment's installer.
Message reason_to_leave(const Fix& fix, const Situation& situation);

}  // namespace cuwhy::remedy
