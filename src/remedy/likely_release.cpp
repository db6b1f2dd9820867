#include "remedy/likely_release.h"

#include <algorithm>

#include "base/text.h"

namespace cuwhy::remedy {

LikelyRelease likely_release(const Situation& situation, const MachineLimits& limits, bool lacks_code) {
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
    const auto& newest = limits.catalog().packages.builds_around("torch", {}).back().pythons;
    Version python = limits.python().value_or(newest[newest.size() / 2]);
    narrow([&](const Build* build) { return build->serves_python(python, false); });
    // Where the list of GPUs shows the line, an installer has most often taken its end, for a Python of that time.
    const Build& last = *possible.back();
    const int cuda = last.cuda.value_or(Version{})[0] + 1;
    if (!cubins.empty() && !limits.python() && !last.serves_python(python, false))
        python = last.pythons[(last.pythons.size() - 1) / 2];
    if (!cubins.empty()) return {last.version.series(), python, cuda};

    std::vector<Version> series;
    for (const Build* build : possible) add_once(series, build->version.series());
    // Few people have a release from years before the last that they could have.
    constexpr size_t kSeriesInUse = 8;
    return {series[series.size() - (std::min(series.size(), kSeriesInUse) + 1) / 2], python, cuda};
}

}  // namespace cuwhy::remedy
