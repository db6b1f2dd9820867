#include "catalog/library_wheels.h"

#include "base/text.h"

namespace cuwhy::catalog {

std::optional<LibraryWheel> LibraryWheel::with(const CudaLibrary& library, int cuda_major) {
    constexpr std::array kNamedOtherwise{"cutensor", "nvtoolsext"};
    constexpr std::array kOutsideTheToolkit{"cudnn", "nccl", "cusparselt", "nvshmem"};
    const std::string& part = library.part;
    // The wheels have no links without a number.
    if (part.empty() || library.soname.empty() || cuda_major < 11 || includes(kNamedOtherwise, part))
        return std::nullopt;

    const auto stem = part == "cudart" ? "cuda-runtime" : (part == "nvrtc" || part == "cupti" ? "cuda-" : "") + part;
    const auto for_its_cuda = "cu" + std::to_string(cuda_major);
    const auto series = "==" + std::string(before(library.soname, ".")) + ".*";
    // From CUDA 13 on, the toolkit's wheels share a folder, and their names do not tell the CUDA.
    if (cuda_major >= 13 && !includes(kOutsideTheToolkit, part))
        return LibraryWheel{"nvidia-" + stem, series, for_its_cuda};
    return LibraryWheel{"nvidia-" + stem + "-" + for_its_cuda, part == "cudnn" ? series : "",
                        replace_all(stem, "-", "_")};
}

}  // namespace cuwhy::catalog
