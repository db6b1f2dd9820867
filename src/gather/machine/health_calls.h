#pragma once

#include "base/child.h"

namespace cuwhy::gather {

/// Asks NVML how each GPU is, in the lines of driver_calls.h. After `gpu`, each line has the key of a member of
/// `GpuHealth` and its value. That is `-` where the GPU has no such part, and `!` with the code where NVML refused.
extern const Child::Task kAskHealth;

}  // namespace cuwhy::gather
