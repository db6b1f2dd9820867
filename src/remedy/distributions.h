#pragma once

#include <cstdint>

#include "model/facts.h"
#include "model/finding.h"

/// The package names and commands of each family of Linux distributions, for the driver.
namespace cuwhy::remedy {

struct DriverWanted {
    /// The least branch that will do.
    int least = 0;
    /// Where only one branch will do.
    std::optional<int> branch;
    enum class Kind : uint8_t { either, open, proprietary };
    Kind kind = Kind::either;
};

// Each gives commands and remarks, and leaves the summary to the caller. An unknown distribution gets only remarks.
Fix install_driver(const System& system, const DriverWanted& wanted);
Fix install_libcuda(const System& system, int branch);
Fix build_module(const System& system, const std::string& kernel);
Fix enrol_key(const System& system);
Fix turn_off_nouveau(const System& system);

}  // namespace cuwhy::remedy
