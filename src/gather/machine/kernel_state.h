#pragma once

#include "host/host.h"
#include "model/machine.h"

namespace cuwhy::gather {

/// The file of modprobe.d that keeps the module from loading; empty when there is none.
std::string file_that_bars_module(const Host& host);

/// The module's kind, its device nodes and its log; and, when it is not loaded, what keeps it out.
KernelState read_kernel_state(const Host& host, const Fact<Version>& loaded_module);

}  // namespace cuwhy::gather
