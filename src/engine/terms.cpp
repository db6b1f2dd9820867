#include "engine/terms.h"

#include "base/error.h"
#include "base/text.h"
#include "engine/engine.h"
#include "engine/suggest.h"
#include "engine/validate.h"
#include "model/syntax.h"

namespace cuwhy::engine {
namespace {

void require_known_cause(const std::string& id, const catalog::Catalog& catalog) {
    if (catalog.causes.find(id) != nullptr) return;
    std::vector<std::string> known;
    for (const auto& cause : catalog.causes.all()) known.emplace_back(cause.id);
    const auto similar = similar_words(id, known);
    if (!similar.empty()) throw InputError(msg("unknown cause \"{id}\". Is it one of these?", {{"id", id}}), similar);
    throw InputError(msg("unknown cause \"{id}\". \"cuwhy doc\" lists them", {{"id", id}}));
}

}  // namespace

Terms::Terms(const catalog::Catalog& catalog, text::Suppositions suppositions, remedy::Preferences preferences,
             std::vector<std::string> ignored)
    : catalog_(&catalog),
      suppositions_(std::move(suppositions)),
      supposed_(text::suppose(suppositions_, catalog)),
      preferences_(std::move(preferences)),
      ignored_(std::move(ignored)) {
    if (catalog.has_a_sites_files) validate(catalog);
    for (const auto& id : ignored_) require_known_cause(id, catalog);
}

Terms Terms::with(const ProjectSettings& settings) const try {
    // They must be sound even where they do not count.
    text::suppose({.gpus = settings.gpus, .driver = settings.driver}, *catalog_);
    auto suppositions = suppositions_;
    if (!suppositions.driver) suppositions.driver = settings.driver;
    if (suppositions.gpus.empty()) suppositions.gpus = settings.gpus;
    auto ignored = ignored_;
    append(ignored, settings.ignored);
    return Terms(*catalog_, std::move(suppositions), preferences_, std::move(ignored));
} catch (const InputError& error) {
    throw InputError(at_line(settings.place.value_or(Location{}), error.message()), error.choices());
}

diagnose::Findings Terms::without_ignored(diagnose::Findings findings) const {
    std::erase_if(findings, [&](const Finding& finding) { return includes(ignored_, finding.cause); });
    return findings;
}

Report manual(const std::vector<std::string>& asked, const Terms& terms) {
    for (const auto& id : asked) require_known_cause(id, terms.catalog());
    DocAnswer answer{.is_index = asked.empty()};
    for (const auto& cause : terms.catalog().causes.all()) {
        if (asked.empty() || includes(asked, cause.id))
            answer.pages.push_back({std::string(cause.id), cause.page("title"), cause.page("meaning"),
                                    cause.page("signs"), cause.page("cure")});
    }
    return {.answer = std::move(answer)};
}

}  // namespace cuwhy::engine
