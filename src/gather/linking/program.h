#pragma once

#include "host/host.h"
#include "model/facts.h"

/// `check --program`: an executable or a library, in the place of a framework.
namespace cuwhy::gather {

/// Adds its plan. A bare name is looked for on PATH too. Throws InputError for what the loader could not load.
void plan_program(const Host& host, const std::string& name, Facts& facts);

/// Once the loader has been followed: adds it as a package, with the GPU code of all that it loads.
void read_program(const Host& host, Facts& facts);

}  // namespace cuwhy::gather
