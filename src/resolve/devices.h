#pragma once

#include "model/facts.h"

namespace cuwhy::resolve {

/// The GPUs that a program started here would see, with CUDA's device 0 first.
std::vector<Gpu> visible_gpus(const Facts& facts);

/// The end of CUDA_VISIBLE_DEVICES that the driver passes over, from the first entry that names no GPU.
std::string ignored_devices(const Facts& facts);

std::vector<Capability> capabilities_of(const std::vector<Gpu>& gpus);

}  // namespace cuwhy::resolve
