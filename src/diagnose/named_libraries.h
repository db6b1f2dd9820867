#pragma once

#include "catalog/library_names.h"
#include "resolve/situation.h"

namespace cuwhy::diagnose {

/// The CUDA libraries that messages call missing, and what their names tell.
struct NamedLibraries {
    static NamedLibraries in(const resolve::Situation& situation);

    std::vector<std::string> files;
    /// A release that has them all: the one that TensorFlow was made for, or that the text shows, or else the last.
    std::optional<Version> cuda;
    /// The cuDNN that is missing, or that such a program asks for next.
    std::optional<Version> cudnn;
    /// Those that NVIDIA's wheels would have to bring. None where there is no wheel for one of them.
    std::vector<catalog::CudaLibrary> in_wheels;
    /// The CUDA of those wheels.
    int wheels_cuda = 0;
    /// It is the import of PyTorch that fails for them.
    bool are_torchs = false;
};

}  // namespace cuwhy::diagnose
