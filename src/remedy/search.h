#pragma once

#include "diagnose/diagnose.h"
#include "remedy/change_fix.h"

namespace cuwhy::remedy {

/// Gives each error and warning that has no fix the gentlest one that clears it and causes nothing new: a variable;
/// the same version in another variant; the nearest version; a new environment; the driver.
void attach_fixes(diagnose::Findings& findings, const Situation& situation, const Preferences& preferences);

/// The gentlest install that clears a finding, for a caller that words the fix itself.
std::optional<Change> gentlest_install(const Finding& finding, const diagnose::Findings& findings,
                                       const Situation& view, const Preferences& preferences);

}  // namespace cuwhy::remedy
