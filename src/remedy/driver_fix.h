#pragma once

#include "remedy/change.h"
#include "resolve/driver_choice.h"

namespace cuwhy::remedy {

/// "527.41 to branch 580", "580 or newer"
Message describe(const catalog::DriverRange& range);

Message needs_driver(const catalog::DriverRange& range);

/// How to get a driver within this range, in the place where the user is.
Fix driver_fix(const catalog::DriverRange& range, const Situation& situation);

struct DriverSteps {
    Fix fix;
    /// The one that they install.
    int branch = 0;
};

/// How to install a driver for this choice: that of one branch, or else the one that the distribution offers.
DriverSteps driver_steps(const resolve::DriverChoice& choice, const Situation& situation, std::optional<int> exactly);

}  // namespace cuwhy::remedy
