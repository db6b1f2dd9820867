#pragma once

#include <optional>

#include "act/folders.h"
#include "act/run.h"
#include "host/host.h"

namespace cuwhy::act {

struct ShimFile {
    std::string_view name;
    std::string_view text;
};

/// The Python files of cpu_shim/, embedded at build time.
std::vector<ShimFile> shim_files();

/// The build of preload/; empty for a system that has none.
std::string_view preload_library();

/// Moves a PyTorch program to the CPU without changing it. Its files live in a private temporary folder for as long
/// as this object does, since worker processes load them again.
class CpuShim {
public:
    /// Throws InputError when the folder cannot be made.
    CpuShim();

    /// What the program must be started with.
    [[nodiscard]] Variables variables(const Host& host) const;

    /// Once the program has ended: the folder that now has the files that it wrote. Empty when it wrote none.
    [[nodiscard]] std::string collect_written() const;

private:
    [[nodiscard]] std::string store() const;

    PrivateFolder folder_;
};

}  // namespace cuwhy::act
