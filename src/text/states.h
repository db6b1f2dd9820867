#pragma once

#include "model/facts.h"
#include "text/scanner.h"

namespace cuwhy::text {

/// A post often tells of a failure, a failed attempt and the repair. Each install of the framework starts a new
/// state, with its own packages and failures; the machine and the clues belong to all.
std::vector<Facts> states_of(const std::vector<Sighting>& sightings, const catalog::Catalog& catalog);

}  // namespace cuwhy::text
