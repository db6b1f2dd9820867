#pragma once

#include "diagnose/diagnose.h"
#include "remedy/change.h"

namespace cuwhy::remedy {

/// The whole corrected command, for an install of PyTorch that its installer refused.
Fix fix_refused_install(const Finding& finding, const diagnose::Findings& findings, const Situation& situation,
                        const Preferences& preferences);

}  // namespace cuwhy::remedy
