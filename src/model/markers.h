#pragma once

#include "model/facts.h"

namespace cuwhy {

/// Whether a PEP 508 marker holds for this system, Python and extra. Nothing when that cannot be told, as
/// when it depends on a patch release that `python` leaves out.
std::optional<bool> holds(std::string_view marker, const System& system, const std::optional<Version>& python,
                          std::optional<std::string_view> extra = std::nullopt);

}  // namespace cuwhy
