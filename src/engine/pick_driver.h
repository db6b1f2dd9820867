#pragma once

#include "engine/engine.h"

/// Which driver should be installed? With a supposed one: what would stop working under it?
namespace cuwhy::engine {

/// Whether these words of `pick` ask for that. Throws InputError where they name packages too.
bool asks_for_driver(const std::vector<std::string>& words, const Terms& terms);

/// Each of `environments` has the machine's driver.
Report pick_driver(Facts machine, std::vector<NamedFacts> environments, const Terms& terms);
/// For a machine that has one environment at most.
Report pick_driver(Facts machine, const Terms& terms);
Report pick_driver(Fleet fleet, const Terms& terms);

/// Equal for nodes that ask the same of a driver, and install it in the same way.
std::string driver_demands_of(const Facts& node);

}  // namespace cuwhy::engine
