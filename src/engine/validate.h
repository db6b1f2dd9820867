#pragma once

#include "catalog/catalog.h"

namespace cuwhy::engine {

/// Throws InputError, with the file and the line, for a mistake in a cause or a wording. The build asks this of
/// data/, and every command of a site's folder.
void validate(const catalog::Catalog& catalog);

}  // namespace cuwhy::engine
