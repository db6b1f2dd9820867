#pragma once

#include "catalog/catalog.h"
#include "host/host.h"

namespace cuwhy::gather {

/// The built-in catalog, with the tables of `folder` over it. Throws InputError when those cannot be read.
catalog::Catalog load_catalog(const Host& host, const std::optional<std::string>& folder);

}  // namespace cuwhy::gather
