#pragma once

#include "gather/python/inventory.h"

namespace cuwhy::gather {

/// torchvision, torchaudio, and every other package with GPU code that is compiled for PyTorch.
std::vector<Package> read_extensions(const Inventory& inventory);

}  // namespace cuwhy::gather
