#pragma once

#include "catalog/catalog.h"
#include "model/finding.h"

namespace cuwhy::remedy {

/// A notebook's process outlives the error, and has no script. This words the fixes for that, and adds where the kernel
/// must be restarted.
void adapt_to_notebook(std::vector<Finding>& findings, const catalog::Catalog& catalog);

}  // namespace cuwhy::remedy
