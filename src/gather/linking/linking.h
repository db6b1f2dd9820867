#pragma once

#include "host/host.h"
#include "model/facts.h"

namespace cuwhy::gather {

/// Follows the loader through the plans that the facts have, and to the driver's library, and records what it meets.
void read_linking(const Host& host, Facts& facts);

}  // namespace cuwhy::gather
