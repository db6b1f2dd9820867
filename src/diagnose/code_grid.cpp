#include "base/text.h"
#include "diagnose/evidence.h"
#include "diagnose/picture.h"

namespace cuwhy::diagnose {
namespace {

CodeGrid::Fit grid_fit(catalog::Fit fit) {
    switch (fit) {
        case catalog::Fit::native: return CodeGrid::Fit::native;
        case catalog::Fit::through_ptx: return CodeGrid::Fit::through_ptx;
        case catalog::Fit::doubtful: return CodeGrid::Fit::doubtful;
        case catalog::Fit::no: break;
    }
    return CodeGrid::Fit::no;
}

/// Equal GPUs share one.
std::vector<CodeGrid::Column> grid_columns(const Situation& view) {
    std::vector<CodeGrid::Column> columns;
    std::vector<std::pair<std::string, Capability>> seen;
    for (const auto& [gpu, verdict] : view.gpus) {
        if (!gpu.capability || includes(seen, std::pair(gpu.name, *gpu.capability))) continue;
        seen.emplace_back(gpu.name, *gpu.capability);
        columns.push_back({gpu_name(gpu), *gpu.capability, grid_fit(verdict.fit)});
    }
    return columns;
}

/// This architecture alone, whatever the driver and cuDNN.
CodeGrid::Row grid_row(const Situation& view, const Target& target, const std::vector<CodeGrid::Column>& columns) {
    auto build = view.build;
    build.targets = {target};
    build.cudnn.reset();
    CodeGrid::Row row{.target = target};
    for (const auto& column : columns)
        row.fits.push_back(grid_fit(catalog::compatibility(view.catalog, build, column.capability, {}).fit));
    return row;
}

}  // namespace

std::optional<CodeGrid> code_grid(const Situation& view) {
    CodeGrid grid{.columns = grid_columns(view), .has_driver = view.driver.cuda.has_value()};
    if (view.framework == nullptr || view.build.targets.empty() || grid.columns.empty()) return std::nullopt;
    grid.build = trim(product_name(view.framework->name) + " " + view.framework->version_text());
    for (const auto& target : view.build.targets) grid.rows.push_back(grid_row(view, target, grid.columns));
    const auto capability_of = [](const CodeGrid::Row& row) { return row.target.capability; };
    for (const auto& column : grid.columns) {
        if (std::ranges::count(grid.rows, column.capability, capability_of) == 0)
            grid.rows.push_back({.target = {.capability = column.capability}, .is_built = false});
    }
    std::ranges::sort(grid.rows, {}, [](const auto& row) { return std::pair(row.target.capability, row.target); });
    for (auto& row : grid.rows) {
        if (const auto* architecture = view.catalog.architecture(row.target.capability))
            row.family = architecture->family;
    }
    return grid;
}

}  // namespace cuwhy::diagnose
