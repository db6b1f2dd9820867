#include "remedy/likely_release.h"

#include <algorithm>

#include "base/text.h"

namespace cuwhy::remedy {

Version likely_python(const MachineLimits& limits) {
    const auto& pythons = limits.catalog().packages.builds_around("torch", {}).back().pythons;
    return limits.python().value_or(pythons[pythons.size() / 2]);
}

Version likely_series(const Situation& situation, const MachineLimits& limits, bool lacks_code) {
    Builds possible;
    for (const auto& build : situation.catalog.packages.builds_on("torch", limits.platform())) {
        if (build.platform == limits.platform() && build.cuda && !build.on_conda_forge) possible.push_back(&build);
    }
    if (possible.empty()) return {};
    // A text may be misread, so a clue that rules out everything is passed over.
    const auto narrow = [&](const auto& fits) {
        if (std::ranges::any_of(possible, fits)) std::erase_if(possible, std::not_fn(fits));
    };

    for (const auto& package : situation.facts.packages.value_or()) {
        if (package.version && is_torch_companion(package.name))
            narrow([&](const Build* build) { return build->goes_with(package.name) == *package.version; });
    }
    if (situation.build.cuda) narrow([&](const Build* build) { return build->cuda == situation.build.cuda; });
    const auto cubins = target_names(situation.build.targets, Target::Kind::cubin);
    if (!cubins.empty())
        narrow([&](const Build* build) { return target_names(build->targets, Target::Kind::cubin) == cubins; });
    if (lacks_code) narrow([&](const Build* build) { return !limits.suits_the_gpus(*build); });
    const Version python = likely_python(limits);
    narrow([&](const Build* build) { return build->serves_python(python, false); });

    std::vector<Version> series;
    for (const Build* build : possible) add_once(series, build->version.series());
    // Few people have a release from years before the last that they could have.
    constexpr size_t kSeriesInUse = 8;
    return series[series.size() - (std::min(series.size(), kSeriesInUse) + 1) / 2];
}

}  // namespace cuwhy::remedy
