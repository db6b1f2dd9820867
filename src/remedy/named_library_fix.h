#pragma once

#include "catalog/library_wheels.h"
#include "remedy/change.h"

namespace cuwhy::remedy {

/// For the libraries that messages call missing, where the loader could not be followed: NVIDIA's wheels, or conda's
/// packages where there are none, and the library path.
Fix named_library_fix(const Situation& situation, const Preferences& preferences);

/// The releases of a wheel that have code for the GPUs.
std::string range_for_the_gpus(const catalog::LibraryWheel& wheel, const catalog::CudaLibrary& library,
                               const Version& cuda, const Situation& situation);

}  // namespace cuwhy::remedy
