#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::newer_than_catalog {
namespace {

Message what_is_newer(const Situation& situation) {
    const auto& catalog = situation.catalog;
    for (const auto& [gpu, verdict] : situation.gpus) {
        if (gpu.capability && catalog.architecture(*gpu.capability) == nullptr) return gpu_name(gpu);
    }
    if (situation.driver_branch > catalog.driver_branches.back().number) return msg("driver");
    if (situation.torch != nullptr && situation.torch->version.value_or() > catalog.newest_torch())
        return verbatim("PyTorch");
    for (const auto& package : situation.facts.packages.value_or()) {
        if (package.framework == Framework::none || package.framework == Framework::torch) continue;
        if (catalog.is_past_its_releases(package)) return verbatim(product_name(package.name));
    }
    return {};
}

Findings detect(const Situation& situation) {
    const auto what = what_is_newer(situation);
    if (what.empty()) return {};
    return {{.severity = Severity::note,
             .summary = msg("this {what} is newer than cuwhy's catalog of {date}",
                            {{"what", what}, {"date", catalog::Catalog::date()}}),
             .explanation = {msg("That is not a problem. What is installed is judged by its own files, but newer "
                                 "builds may exist than those that cuwhy can name.")}}};
}

}  // namespace

Cause cause() {
    return {
        .id = "newer-than-catalog",
        .title = msg("something here is newer than the catalog"),
        .meaning = msg("cuwhy works offline, from tables that are built into it. What is newer than those tables is "
                       "unknown to it, not wrong."),
        .signs = msg("Only this note."),
        .cure = msg("Update cuwhy, or add rows of your own with --catalog."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::newer_than_catalog
