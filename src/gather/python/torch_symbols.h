#pragma once

#include "host/host.h"
#include "model/python.h"

namespace cuwhy::gather {

/// Notes, for each compiled file of these extensions, what it takes from PyTorch that the one in `torch_folder` lacks.
void find_unresolved(const Host& host, const std::string& torch_folder, std::vector<Package>& extensions);

}  // namespace cuwhy::gather
