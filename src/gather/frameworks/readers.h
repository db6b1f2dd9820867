#pragma once

#include "catalog/catalog.h"
#include "gather/python/inventory.h"

/// One reader for each framework. Each judges the copy that this interpreter would import, by its files alone.
namespace cuwhy::gather {

struct FoundFramework {
    Package package;
    /// What its import and its first work on the GPU ask of the loader. docs/loader.md lists them.
    std::vector<LoadStep> steps;
    std::vector<Unknown> unread;
};

using FrameworkReader = std::optional<FoundFramework>(const Inventory& inventory, const catalog::Catalog& catalog);

FrameworkReader read_torch;
FrameworkReader read_tensorflow;
FrameworkReader read_jax;
FrameworkReader read_cupy;
FrameworkReader read_onnxruntime;

}  // namespace cuwhy::gather
