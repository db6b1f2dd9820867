#pragma once

#include "model/facts.h"

namespace cuwhy::resolve {

/// The GPUs that a program started here would see, with CUDA's device 0 first.
std::vector<Gpu> visible_gpus(const Facts& facts);

std::vector<Capability> capabilities_of(const std::vector<Gpu>& gpus);

}  // namespace cuwhy::resolve
