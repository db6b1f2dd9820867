#pragma once

#include "diagnose/values.h"

/// Each distribution's steps for the driver are cases in data/cases/. These are the values that they choose by.
/// Each file that C++ asks for ends in a case that always has a fix.
namespace cuwhy::diagnose {

struct DriverWanted {
    /// The least branch that will do.
    int least = 0;
    /// Where only one branch will do.
    std::optional<int> branch;
    bool needs_open_module = false;
    bool needs_proprietary_module = false;
    /// The branch that is installed now.
    std::optional<int> present;
    /// The newest that has the GPUs. Where it is given, no tool is left to choose the branch.
    std::optional<int> newest;
    /// An older card is there too, and a tool that looks at the hardware might choose for that one.
    bool leaves_a_gpu_out = false;
    /// With no GPU to go by, any command might drop it.
    bool has_a_gpu = true;
    /// The step comes after those of "driver-install".
    bool follows_install = false;
    /// For "driver-install", which has none of its own.
    Message summary;
};

Values driver_step_values(const System& system, const KernelState& kernel, const DriverWanted& wanted);

}  // namespace cuwhy::diagnose
