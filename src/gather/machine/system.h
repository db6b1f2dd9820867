#pragma once

#include "gather/machine/kernel.h"
#include "host/host.h"
#include "model/machine.h"

namespace cuwhy::gather {

System read_system(const Host& host);

/// The operating system, processor and C library that this process runs on.
System own_system();

/// Spares the threads that read an environment from waiting for each other in the kernel. Call it before the first.
void make_room_for_threads();

/// The GPUs in the device list of the Windows that this process runs on, with or without a driver.
Fact<PciBus> list_windows_devices();

/// The number of the process that started this one; 0 on Windows, where a GPU is seldom exclusive.
int calling_process();

}  // namespace cuwhy::gather
