#pragma once

#include "gather/host.h"
#include "model/facts.h"

namespace cuwhy::gather {

/// The toolkit of the nvcc on PATH comes first. No nvcc is run.
std::vector<Toolkit> read_toolkits(const Host& host, const Fact<Python>& python);

}  // namespace cuwhy::gather
