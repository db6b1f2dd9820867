#pragma once

#include "catalog/catalog.h"

namespace cuwhy::remedy {

/// One word of `pick`: `torch`, `jax[cuda12]`, `vllm>=0.9,<0.12`, `torch==2.9.0+cu126`
struct Request {
    /// Throws InputError for an unknown package or a malformed version.
    static Request parse(std::string_view text, const catalog::Catalog& catalog);

    /// It is PyTorch, or is released with it.
    [[nodiscard]] bool is_torchs() const {
        return package == "torch" || package == "triton" || is_torch_companion(package);
    }
    [[nodiscard]] std::string text() const { return package + range.text(); }

    /// For a framework, its plain name: `cupy` for cupy-cuda12x.
    std::string package;
    VersionRange range;
    /// The major release that the name or the extra asks for.
    std::optional<int> cuda;
};

using Requests = std::vector<Request>;

}  // namespace cuwhy::remedy
