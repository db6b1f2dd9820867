#pragma once

#include <set>

#include "catalog/builds.h"

namespace cuwhy::remedy {

/// How many series of a package lie between one release and another. Their numbers alone do not tell: 2.0 follows 1.13.
class SeriesDistance {
public:
    SeriesDistance(const catalog::Builds& all, const Version& origin) : series_{origin.series()} {
        for (const auto* build : all) series_.insert(build->version.series());
        origin_ = position_of(origin);
    }

    [[nodiscard]] std::ptrdiff_t to(const catalog::Build& build) const {
        return std::abs(position_of(build.version) - origin_);
    }

private:
    [[nodiscard]] std::ptrdiff_t position_of(const Version& version) const {
        return std::distance(series_.begin(), series_.lower_bound(version.series()));
    }

    std::set<Version> series_;
    std::ptrdiff_t origin_ = 0;
};

}  // namespace cuwhy::remedy
