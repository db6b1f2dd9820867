#pragma once

#include "binary/gpu_code.h"
#include "gather/host.h"
#include "model/code.h"

namespace cuwhy::gather {

/// Nothing for LTO IR, which only a linker can use.
std::optional<Target> target_of(const binary::Image& image);

/// The parts that a GPU must be able to run: without stubs, and with relocatable PTX joined to its link.
GpuCode runnable_code(const std::vector<binary::Container>& containers);

Fact<GpuCode> read_runnable_code(const Host& host, const std::string& path);

}  // namespace cuwhy::gather
