#pragma once

#include "base/child.h"
#include "engine/engine.h"

namespace cuwhy::act {

/// Runs a kernel on each GPU, and has each package that has a file compute there. `timeout` is the driver's.
Report try_gpus(Facts facts, bool asked_frameworks, Clock::duration timeout, const engine::Terms& terms);

}  // namespace cuwhy::act
