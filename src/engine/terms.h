#pragma once

#include "diagnose/diagnose.h"
#include "model/project.h"
#include "remedy/change.h"
#include "text/suppose.h"

namespace cuwhy::engine {

/// What a question is asked under. The catalog must outlive it.
class Terms {
public:
    /// Throws InputError for a supposition that is malformed, an id that no cause has, and a mistake in a site's
    /// causes.
    explicit Terms(const catalog::Catalog& catalog, text::Suppositions suppositions = {},
                   remedy::Preferences preferences = {}, std::vector<std::string> ignored = {});

    /// With what a project's settings say where these are silent. A mistake in those is told with their line.
    [[nodiscard]] Terms with(const ProjectSettings& settings) const;

    [[nodiscard]] Terms ignoring_nothing() const {
        Terms all = *this;
        all.ignored_.clear();
        return all;
    }

    [[nodiscard]] const catalog::Catalog& catalog() const { return *catalog_; }
    [[nodiscard]] const Facts& supposed() const { return supposed_; }
    [[nodiscard]] const remedy::Preferences& preferences() const { return preferences_; }

    [[nodiscard]] diagnose::Findings without_ignored(diagnose::Findings findings) const;
    /// Without the ignored, and without the fixes of the search, which take far longer.
    [[nodiscard]] diagnose::Findings findings_in(const Facts& facts) const {
        return without_ignored(diagnose::diagnose({facts, *catalog_}));
    }

private:
    const catalog::Catalog* catalog_;
    text::Suppositions suppositions_;
    Facts supposed_;
    remedy::Preferences preferences_;
    std::vector<std::string> ignored_;
};

}  // namespace cuwhy::engine
