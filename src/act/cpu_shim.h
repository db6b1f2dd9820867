#pragma once

#include <optional>

#include "act/folders.h"
#include "act/run.h"

namespace cuwhy::act {

struct ShimFile {
    std::string_view name;
    std::string_view text;
};

/// The Python files of cpu_shim/, embedded at build time.
std::vector<ShimFile> shim_files();

/// Moves a PyTorch program to the CPU without changing it. Its files live in a private temporary folder for as long
/// as this object does, since worker processes load them again.
class CpuShim {
public:
    /// Throws InputError when the folder cannot be made.
    CpuShim();

    /// What the program must be started with.
    [[nodiscard]] Variables variables(const std::optional<std::string>& python_path) const;

private:
    PrivateFolder folder_;
};

}  // namespace cuwhy::act
