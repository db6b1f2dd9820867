#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "act/cpu_shim.h"
#include "base/error.h"

namespace cuwhy::act {

CpuShim::CpuShim() {
    std::error_code error;
    const auto temporary = std::filesystem::temp_directory_path(error);
    folder_ = std::filesystem::absolute((error ? "/tmp" : temporary) / "cuwhy-cpu-XXXXXX").string();
    bool written = mkdtemp(folder_.data()) != nullptr;
    for (const auto& file : shim_files()) {
        written = written && (std::ofstream(std::filesystem::path(folder_) / file.name) << file.text).flush();
    }
    if (written) return;
    std::filesystem::remove_all(folder_, error);
    throw InputError(
        msg("--cpu needs a temporary folder, and cannot write to {folder}. Set TMPDIR", {{"folder", folder_}}));
}

CpuShim::~CpuShim() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

Variables CpuShim::variables(const std::optional<std::string>& python_path) const {
    const auto theirs = python_path.value_or("");
    return {{"PYTHONPATH", theirs.empty() ? folder_ : folder_ + ":" + theirs}, {"CUDA_VISIBLE_DEVICES", ""}};
}

}  // namespace cuwhy::act
