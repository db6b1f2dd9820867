#pragma once

#include "base/child.h"

/// The conversations with the driver. They run in a child, because a broken driver hangs or crashes its caller.
///
/// Each sends lines of `key value`. `call` comes before every call, so the last one names the call that never
/// returned. `gpu` starts a device. The last line is one of `answered`, `refused`, `lacks`, `no-library`
/// and `miscomputed`.
namespace cuwhy::gather {

/// Its argument is the number of the process that started cuwhy.
extern const Child::Task kAskNvml;
/// Starts the driver API and lists its devices. It creates no context, so it takes no memory on any GPU.
extern const Child::Task kAskLibcuda;

}  // namespace cuwhy::gather
