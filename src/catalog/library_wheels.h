#pragma once

#include "catalog/library_names.h"

namespace cuwhy::catalog {

/// One of NVIDIA's wheels on PyPI.
struct LibraryWheel {
    /// Nothing where no wheel has a library of that name.
    static std::optional<LibraryWheel> with(const CudaLibrary& library, int cuda_major);

    std::string name;
    /// The releases that have that library, where the name alone does not say: `==9.*`.
    std::string range;
    /// Its own, in site-packages/nvidia.
    std::string folder;
};

}  // namespace cuwhy::catalog
