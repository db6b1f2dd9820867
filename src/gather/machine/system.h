#pragma once

#include "gather/host.h"
#include "model/machine.h"

namespace cuwhy::gather {

System read_system(const Host& host);

/// The operating system, processor and C library that this process runs on.
System own_system();

}  // namespace cuwhy::gather
