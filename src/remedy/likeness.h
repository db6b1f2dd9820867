#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

/// The install that gives a machine the frameworks of `model`; or else why it cannot have them. Neither where it has
/// them already.
std::pair<std::optional<Fix>, Message> make_like(const Situation& situation, const Facts& model,
                                                 const Preferences& preferences);

}  // namespace cuwhy::remedy
