#pragma once

#include "catalog/catalog.h"
#include "model/project.h"

namespace cuwhy::lint {

struct Context;

/// Where an installer would look for PyTorch and its companions.
struct Sources {
    /// The user's mirrors stand for PyPI and for PyTorch's index.
    static Sources of(const InstallStep& step, const Demand& demand, const Context& context);

    /// Whether this build is to be had under this tag, which may be empty.
    [[nodiscard]] bool have(const catalog::Build& build, const std::string& tag) const;
    /// Of the first in `order` that has it; past them for PyPI where that is not named.
    [[nodiscard]] std::ptrdiff_t position_of(const catalog::Build& build) const;

    bool pypi = false;
    /// `cu126`, `cpu`
    std::vector<std::string> variants;
    /// The same, with an empty one where PyPI is named.
    std::vector<std::string> order;
    /// A page that lists every variant.
    bool all_variants = false;
    /// The first address of one variant.
    std::optional<Written> torch_index;
    /// The first address whose content is not known.
    std::optional<Written> unknown;
    /// PyPI is named before other indexes, and so uv never asks those.
    bool pypi_hides_others = false;
};

bool is_index_of(const catalog::PackageFile& package, std::string_view address);

/// Its credentials, if it has any, are not to be shown.
std::string without_password(const std::string& address);

}  // namespace cuwhy::lint
