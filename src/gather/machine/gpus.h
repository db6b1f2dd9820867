#pragma once

#include "catalog/catalog.h"
#include "gather/machine/driver.h"
#include "host/host.h"
#include "model/facts.h"

namespace cuwhy::gather {

/// Joins what the kernel and the driver's two libraries each say, into `facts.gpus` and `facts.driver`.
void read_gpus(const Host& host, const catalog::Catalog& catalog, const DriverReport& nvml, const DriverReport& libcuda,
               Facts& facts);

}  // namespace cuwhy::gather
