#pragma once

#include "host/host.h"
#include "model/facts.h"

namespace cuwhy::gather {

/// The host compiler that nvcc would take for an extension, and the others. None is run.
BuildTools read_build_tools(const Host& host, const Facts& facts);

}  // namespace cuwhy::gather
