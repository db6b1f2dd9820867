#include "model/linking.h"

#include <array>

#include "base/path.h"
#include "base/text.h"

namespace cuwhy {

std::string name_of(Via via) {
    return std::array{"", "LD_PRELOAD", "RPATH", "LD_LIBRARY_PATH", "RUNPATH", "ld.so.cache", "ld.so", "", "", "PATH"}
        .at(static_cast<size_t>(via));
}

bool LoaderSetup::is_windows() const { return path::is_windows(working_folder); }

bool is_visual_cpp_runtime(std::string_view file_name) {
    return std::ranges::any_of(std::array{"vcruntime140", "msvcp140", "vcomp140", "concrt140"},
                               [name = lower(file_name)](const char* start) { return name.starts_with(start); });
}

std::string_view cuda_part_of(std::string_view file_name) {
    static constexpr auto kParts = std::to_array<std::string_view>(
        {"cudart", "cublas", "cudnn", "cufft", "cufile", "curand", "cusolver", "cusparselt", "cusparse", "cupti",
         "cutensor", "nccl", "nvjitlink", "nvrtc", "nvshmem", "nvtoolsext", "nvjpeg", "npp"});
    constexpr size_t kLongestPart = 10;
    const auto name = lower(file_name.substr(file_name.starts_with("lib") ? 3 : 0, kLongestPart));
    for (const auto part : kParts) {
        if (name.starts_with(part.front()) && name.starts_with(part)) return part;
    }
    return {};
}

}  // namespace cuwhy
