#pragma once

#include "host/host.h"
#include "model/python.h"

namespace cuwhy::gather {

/// The uv, Poetry or pixi project whose lock file owns this environment.
std::optional<Project> find_project(const Host& host, const std::string& prefix);

}  // namespace cuwhy::gather
