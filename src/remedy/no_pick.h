#pragma once

#include "model/finding.h"
#include "remedy/build_search.h"

namespace cuwhy::remedy {

/// Why the search found nothing: a request that nothing answers, the machine, or two requests that conflict.
Finding why_nothing_fits(const BuildSearch& search, const Situation& situation, const Preferences& preferences);

/// A line for each request that keeps another from a newer release than `stack` has.
std::vector<Message> what_demands_cost(const BuildSearch& search, const Stack& stack);

/// A line for each of a newer driver and another Python, where it would allow a newer release than `stack` has, or
/// allow any at all.
std::vector<Message> what_would_allow_more(const BuildSearch& search, const std::optional<Stack>& stack);

}  // namespace cuwhy::remedy
