#pragma once

#include "model/facts.h"

namespace cuwhy::lint {

/// Whether a PEP 508 marker holds for this system and Python. Nothing when that cannot be told.
std::optional<bool> holds(std::string_view marker, const System& system, const std::optional<Version>& python);

}  // namespace cuwhy::lint
