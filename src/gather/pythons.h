#pragma once

#include "gather/machine/machine.h"
#include "gather/python/discovery.h"
#include "model/answers.h"

/// Several Pythons of one machine, whose GPUs and driver are read once.
namespace cuwhy::gather {

/// The facts of each, with the GPUs and the driver of `machine`.
std::vector<NamedFacts> read_pythons(const Host& host, const catalog::Catalog& catalog, const FoundPythons& pythons,
                                     const Facts& machine);

/// The working folder's Pythons, other than the one of `machine`.
std::vector<NamedFacts> read_folders_other_pythons(const Host& host, const catalog::Catalog& catalog,
                                                   const Facts& machine);

/// The driver was asked under the variables of `asker`. Takes out what does not hold under those of `facts`.
void forget_askers_devices(const Host& asker, Facts& facts);

}  // namespace cuwhy::gather
