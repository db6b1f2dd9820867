#pragma once

#include "host/host.h"
#include "model/python.h"

/// Interpreters that the user may take for the one that is examined.
namespace cuwhy::gather {

/// The interpreter that `pip` installs into, when that is another environment.
std::optional<OtherPython> find_other_pip(const Host& host, const Fact<Python>& python);

/// Environments in the usual places that have PyTorch.
std::vector<OtherPython> find_torch_elsewhere(const Host& host);

}  // namespace cuwhy::gather
