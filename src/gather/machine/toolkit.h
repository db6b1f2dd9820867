#pragma once

#include "host/host.h"
#include "model/machine.h"

namespace cuwhy::gather {

/// Where its compiler would be.
std::string nvcc_of(const std::string& root);

bool is_toolkit(const Host& host, const std::string& root);

/// What its own files say. No nvcc is run.
Toolkit read_toolkit(const Host& host, const std::string& root);

}  // namespace cuwhy::gather
