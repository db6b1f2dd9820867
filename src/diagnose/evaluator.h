#pragma once

#include "diagnose/values.h"

namespace cuwhy::diagnose {

/// Proven from 95, likely from 60, and possible below.
Certainty certainty_of(int odds);

/// What the cases of the lead's cause make of it, for a machine and for a text alike. `draft` has the odds and the
/// severity where no case gives them. Nothing when no case gives it a summary, or its odds are below 10.
std::optional<Finding> judge(const Lead& lead, const Situation& situation, Finding draft);

/// The fix that a file of data/cases/ gives here.
std::optional<Fix> shared_fix(std::string_view name, const Situation& situation, Values values = {});
/// A value that it defines on the way; empty for none.
std::string shared_value(std::string_view name, std::string_view value, const Situation& situation, Values values);

bool is_advice(std::string_view name);

}  // namespace cuwhy::diagnose
