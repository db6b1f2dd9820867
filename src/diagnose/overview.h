#pragma once

#include "diagnose/diagnose.h"
#include "model/answers.h"

namespace cuwhy::diagnose {

/// What `check` shows besides its findings.
CheckAnswer overview(const Situation& situation, const Findings& findings);

}  // namespace cuwhy::diagnose
