#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

/// "527.41 to branch 580", "580 or newer"
Message describe(const catalog::DriverRange& range);

Message needs_driver(const catalog::DriverRange& range);

/// How to get a driver within this range, in the place where the user is.
Fix driver_fix(const catalog::DriverRange& range, const Situation& situation);

}  // namespace cuwhy::remedy
