#pragma once

#include "catalog/catalog.h"

namespace cuwhy::diagnose {

/// Refuses, with the file and the line, a cause that has an unknown key, or names a symptom, a value, a detector or
/// another cause that does not exist.
void validate_causes(const catalog::Catalog& catalog);

}  // namespace cuwhy::diagnose
