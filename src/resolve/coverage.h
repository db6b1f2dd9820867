#pragma once

#include "catalog/compatibility.h"
#include "model/answers.h"

namespace cuwhy::resolve {

/// Asks of each part of a file whether this GPU can run it.
Coverage coverage_of(const catalog::Catalog& catalog, const GpuCode& code, Capability gpu,
                     const catalog::DriverLimits& driver);

}  // namespace cuwhy::resolve
