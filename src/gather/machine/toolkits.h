#pragma once

#include "host/host.h"
#include "model/facts.h"

namespace cuwhy::gather {

/// Every toolkit that can be found, and which variables lead to it. That of the nvcc on PATH comes first.
std::vector<Toolkit> read_toolkits(const Host& host, const Fact<Python>& python);

}  // namespace cuwhy::gather
