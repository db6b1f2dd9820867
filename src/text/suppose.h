#pragma once

#include "catalog/catalog.h"
#include "model/facts.h"

namespace cuwhy::text {

/// The flags that say "suppose this, in place of what is found", as they were typed.
struct Suppositions {
    std::vector<std::string> gpus;
    std::optional<std::string> driver;
    std::optional<std::string> python_version;
    std::optional<std::string> os;
    std::optional<std::string> arch;
};

/// Throws InputError for a value that is malformed, unknown or ambiguous.
Facts suppose(const Suppositions& flags, const catalog::Catalog& catalog);

}  // namespace cuwhy::text
