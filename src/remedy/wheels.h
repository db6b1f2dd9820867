#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

/// An order in the words of a Python installer, with the traps that it has to get round.
struct WheelPlan {
    /// `torch==2.9.0+cu126`
    std::vector<std::string> requirements;
    /// One of the two, or neither for PyPI.
    std::string index_url;
    std::string link_page;
    /// Every variant has the same version string, so PyPI must be kept out.
    bool only_link_page = false;
    /// The installer would take these for what is asked, although they are another build.
    std::vector<std::string> impostors;
    /// nvidia-* wheels of another CUDA, which share files with the new ones: removing either kind damages the other.
    std::vector<std::string> colliding;
    /// The new ones that share those files.
    std::vector<std::string> overwritten;
    /// Those of the new ones that are there already, and would not be installed again.
    std::vector<std::string> damaged;
    bool needs_numpy_1 = false;
};

/// With `pin_index`, a build is taken from PyTorch's index even when PyPI has it.
WheelPlan plan_wheels(const Order& order, const Situation& situation, const std::string& index, bool pin_index);

/// Whether this very build is what is installed.
bool is_installed(const Install& install, const Order& order, const Situation& situation);

}  // namespace cuwhy::remedy
