#pragma once

#include "base/child.h"
#include "host/host.h"
#include "model/facts.h"

namespace cuwhy::gather {

/// The condition of the GPUs in `facts`, and of the node around them. `timeout` is the driver's.
Health read_health(const Host& host, const Facts& facts, Clock::duration timeout);

}  // namespace cuwhy::gather
