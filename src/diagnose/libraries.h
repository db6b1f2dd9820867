#pragma once

#include "diagnose/diagnose.h"

namespace cuwhy::diagnose {

/// A package none of whose compiled files has anything that a GPU can run, although the framework has.
struct UnservedGpu {
    const Package* package = nullptr;
    const JudgedGpu* judged = nullptr;
    /// Of all its code taken together.
    catalog::Problem problem;
    std::vector<Evidence> evidence;
};

/// Libraries choose their kernels for each GPU, so only "nothing fits" is evidence against one.
std::vector<UnservedGpu> packages_without_code(const Situation& situation);

}  // namespace cuwhy::diagnose
