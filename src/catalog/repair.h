#pragma once

#include <cstdint>

namespace cuwhy::catalog {

/// What the search for a fix needs to know of a cause: the key `cured_by` of its file.
struct Repair {
    enum class By : uint8_t {
        other_build,       // one unlike that which failed; or whatever else its stage calls for
        any_cuda_build,    // even of the release that failed
        any_install,       // it only says that nothing is installed
        rebuilding,        // an install may bring it about, and is not ruled out by that
        newer_driver,      // which lets the user keep the build
        hiding_a_gpu,      // or else one build for all of them
        other_python,      // in a new environment
        naming_the_index,  // in the command or in the requirements file
        a_gpu,             // until there is one, nothing can be probed
    };

    [[nodiscard]] bool is(By way) const { return by == way; }

    By by = By::other_build;
};

}  // namespace cuwhy::catalog
