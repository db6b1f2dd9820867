#pragma once

#include "remedy/change.h"
#include "remedy/extras.h"

namespace cuwhy::remedy {

/// The tool that manages the examined environment, or the one that the user named, for wheels.
Destination destination_for(const Situation& situation, const Preferences& preferences);

/// What an install there changes, and what would undo it.
Message what_an_install_changes(const Situation& situation, const Destination& destination);

/// The commands that carry out an order in the examined environment, by the tool that manages it, or in a new
/// environment with `new_python`. The summary is left to the caller.
Fix install_fix(const Order& order, const std::optional<Version>& new_python, const Situation& situation,
                const Preferences& preferences);

}  // namespace cuwhy::remedy
