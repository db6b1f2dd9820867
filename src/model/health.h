#pragma once

#include "model/fact.h"

namespace cuwhy {

/// The signs of wear and failure in a node and its GPUs.
struct Health {
    bool is_read = true;
};

}  // namespace cuwhy
