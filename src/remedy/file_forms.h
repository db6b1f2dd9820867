#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

/// An order as lines of a requirements.txt, a pyproject.toml for uv, or a Dockerfile.
Fix lines_for(const Order& order, const Situation& situation, const Preferences& preferences);

}  // namespace cuwhy::remedy
