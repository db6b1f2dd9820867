#pragma once

#include "binary/gpu_code.h"
#include "host/host.h"
#include "model/code.h"

namespace cuwhy::files {

/// Nothing for LTO IR, which only a linker can use.
std::optional<Target> target_of(const binary::Image& image);

/// The parts that a GPU must be able to run: without stubs, and with relocatable PTX joined to its link.
GpuCode runnable_code(const std::vector<binary::Container>& containers);

Fact<GpuCode> read_runnable_code(const Host& host, const std::string& path);

/// The libraries that a library of either system needs.
Fact<std::vector<std::string>> read_needed(const Host& host, const std::string& path);

/// The CUDA release that a name such as `libcudart.so.12` shows. All of CUDA 11 has the name 11.0.
Fact<Version> cuda_of_runtime(const std::vector<std::string>& needed, const std::string& source);

}  // namespace cuwhy::files
