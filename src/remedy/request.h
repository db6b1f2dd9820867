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
    /// Where the name was that of one distribution among several for the same CUDA: `tool-cu118`.
    std::string distribution;
};

using Requests = std::vector<Request>;

/// All the words of `pick`.
struct Order {
    Requests requests;
    /// Requirements that are left to the installer, such as `transformers>=5`.
    std::vector<std::string> unknown;
};

/// The packages that there can be a request for.
std::vector<std::string> known_packages(const catalog::Catalog& catalog);

}  // namespace cuwhy::remedy
