#pragma once

#include "gather/frameworks/readers.h"

namespace cuwhy::gather {

/// What `import torch` and the first convolution ask of the loader.
std::vector<LoadStep> torch_loads(const Inventory& inventory, const Inventory::Imported& torch);
/// On Windows, the import loads every DLL in torch\lib.
std::vector<LoadStep> torch_dll_loads(const Inventory& inventory, const Inventory::Imported& torch);

}  // namespace cuwhy::gather
