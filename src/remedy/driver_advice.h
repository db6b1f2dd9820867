#pragma once

#include "remedy/driver_needs.h"

/// What `pick driver` says of one machine.
namespace cuwhy::remedy {

struct DriverAdvice {
    /// It installs the package `driver`, with the branch as its version and the kind of module, where only one will do,
    /// as its variant.
    Fix fix;
    bool is_a_change = false;
    /// The GPUs that no driver serves together with the newest.
    std::vector<Finding> left_out;
};

bool is_jetson(const Facts& machine, const catalog::Catalog& catalog);

/// The branch that the older GPUs of a fleet end with, unless it would keep the others from present builds.
std::optional<int> ceiling_for_all(const std::vector<DriverNeeds>& fleet);

/// To keep the installed driver; or else the one to install, no newer than `ceiling` where that will do.
DriverAdvice advise(const DriverNeeds& needs, std::optional<int> ceiling);

/// How to get this one. It has no summary where its branch is installed and serves.
DriverAdvice advise_on(const Version& version, const DriverNeeds& needs);

/// An error for what would stop working under this driver, and a warning for what fails under both.
std::vector<Finding> harm_of_driver(const Fact<Version>& version, const DriverNeeds& needs);

}  // namespace cuwhy::remedy
