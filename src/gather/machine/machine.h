#pragma once

#include "base/child.h"
#include "catalog/catalog.h"
#include "gather/python/interpreter.h"
#include "model/facts.h"

namespace cuwhy::gather {

struct MachineRequest {
    PythonChoice python;
    /// Examined in the place of a Python.
    std::optional<std::string> program;
    bool want_python = true;
    bool want_gpus = true;
    /// NVIDIA's, as the frameworks use them: which would be loaded, whether they are whole, and what code they have.
    bool want_cuda_libraries = true;
    bool want_build_tools = false;
    bool want_container_host = false;
    bool want_health = false;
    Clock::duration driver_timeout = std::chrono::seconds(20);
    std::function<void()> on_slow_driver;
};

/// Everything that can be seen of a machine. It changes nothing there, and imports nothing.
Facts read_machine(const Host& host, const catalog::Catalog& catalog, const MachineRequest& request);

}  // namespace cuwhy::gather
