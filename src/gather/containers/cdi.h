#pragma once

#include "host/host.h"
#include "model/container_host.h"

namespace cuwhy::gather {

/// NVIDIA's CDI specs, and those that cannot be read and may be. Each is compared with the files that it names.
Fact<std::vector<CdiSpec>> read_cdi_specs(const Host& host);

}  // namespace cuwhy::gather
