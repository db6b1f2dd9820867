#pragma once

#include "gather/python/inventory.h"

namespace cuwhy::gather {

/// The PyTorch that this interpreter would import, judged by its files.
std::optional<Package> read_torch(const Inventory& inventory, std::vector<Unknown>& unread);

}  // namespace cuwhy::gather
