#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

/// A selection as lines of a requirements.txt, a pyproject.toml for uv, or a Dockerfile.
Fix lines_for(const Selection& selection, const Situation& situation, const Preferences& preferences);

}  // namespace cuwhy::remedy
