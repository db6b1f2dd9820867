#pragma once

#include "base/child.h"
#include "engine/engine.h"

namespace cuwhy::act {

/// What is tried beside cuwhy's own kernel.
struct ProbeRequest {
    bool frameworks = false;
    bool peers = false;
    /// The driver's.
    Clock::duration timeout{};
};

/// Runs a kernel on each GPU, copies between them, and has each package that has a file compute there.
Report try_gpus(Facts facts, const ProbeRequest& request, const engine::Terms& terms);

}  // namespace cuwhy::act
