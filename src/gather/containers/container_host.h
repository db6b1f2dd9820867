#pragma once

#include "host/host.h"
#include "model/container_host.h"

namespace cuwhy::gather {

/// From files alone.
ContainerHost read_container_host(const Host& host);

}  // namespace cuwhy::gather
