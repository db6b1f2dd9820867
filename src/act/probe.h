#pragma once

#include "base/child.h"
#include "model/answers.h"

/// Real work on a GPU. Each try has a child of its own, and a deadline.
namespace cuwhy::act {

/// On the GPU of that ordinal.
extern const Child::Task kRunKernel;

/// Runs cuwhy's own kernel on every GPU that the driver listed, and records how each went.
void probe_gpus(std::vector<Gpu>& gpus, Clock::duration timeout);

struct FrameworkRun {
    std::vector<Trial> trials;
    bool passed = false;
    bool timed_out = false;
    /// All that it printed.
    std::string output;
};

/// Has the interpreter import a package, and compute with it on one GPU. `steps` is the name of its built-in file.
FrameworkRun probe_framework(const std::string& python, const Package& framework, const std::string& steps,
                             const Gpu& gpu, Clock::duration timeout);

/// The files of probe/, by name. The build embeds them.
std::map<std::string_view, std::string_view> probe_files();

}  // namespace cuwhy::act
