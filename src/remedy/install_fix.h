#pragma once

#include "remedy/installers.h"

namespace cuwhy::remedy {

/// The tool that manages the examined environment, or the one that the user named, for wheels.
Destination destination_for(const Situation& situation, const Preferences& preferences);

/// The commands that install a selection in the examined environment, by the tool that manages it, or in a new
/// environment with `new_python`. The summary is left to the caller.
Fix install_fix(const Selection& selection, const std::optional<Version>& new_python, const Situation& situation,
                const Preferences& preferences);

/// Where the commands run a plain `python`, and the application keeps its own, it says how to reach that one.
void name_the_applications_python(Fix& fix, const Situation& situation);

/// An install of what a project asks for already, so that its files stay as they are. `arguments` may have options.
Fix put_back(Words arguments, const std::string& index, const Situation& situation, const Preferences& preferences);

}  // namespace cuwhy::remedy
