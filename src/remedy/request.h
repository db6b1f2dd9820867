#pragma once

#include "catalog/catalog.h"

namespace cuwhy::remedy {

/// One word of `pick`: `torch`, `vllm>=0.9,<0.12`, `torch==2.9.0+cu126`
struct Request {
    /// Throws InputError for an unknown package or a malformed version.
    static Request parse(std::string_view text, const catalog::Catalog& catalog);
    /// Nothing where the catalog has no builds of that package.
    static std::optional<Request> of(const catalog::RequiredPackage& required, const catalog::Catalog& catalog);

    /// It is PyTorch, or is released with it.
    [[nodiscard]] bool is_torchs() const { return package->is_torch() || package->released_with_torch; }
    [[nodiscard]] std::string text() const { return package->name + range.text(); }

    const catalog::PackageFile* package = nullptr;
    VersionRange range;
    /// The major release that the name or the extra asks for.
    std::optional<int> cuda;
};

using Requests = std::vector<Request>;

}  // namespace cuwhy::remedy
