#pragma once

#include "cli/session.h"

namespace cuwhy::cli {

/// The report on the first of these states that failed; without one, on the first.
report::Report explain_states(const std::vector<Facts>& states, const Session& session);

}  // namespace cuwhy::cli
