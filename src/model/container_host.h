#pragma once

#include "model/fact.h"

namespace cuwhy {

/// What decides whether a container gets the GPU.
struct ContainerHost {
    bool is_read = true;
};

}  // namespace cuwhy
