#pragma once

#include "catalog/entries.h"

namespace cuwhy::catalog {

/// One way in which a program says something: a `[[wording]]` of a file in causes/ or wordings/.
struct Wording {
    /// From the least to the most trusted, for the facts that it states.
    enum class Kind : uint8_t { mention, clue, trace, report, failure };

    /// Empty for one that only states facts.
    std::string_view symptom;
    Kind kind = Kind::failure;
    std::string_view printed_by;
    std::string_view pattern;
    /// As `text::keywords_of` gives them. The build works them out, so a site's wordings have none.
    std::optional<std::string_view> keywords;
    /// From a table of an earlier format, which had no examples or sources.
    bool is_migrated = false;
    /// With its `details`, its `example` and its place.
    Entry table;
};

/// The built-in wordings, and then a site's own.
class Wordings {
public:
    /// One line for each built-in wording, in their order.
    static constexpr std::string_view kKeywordsFile = "keywords";

    explicit Wordings(const std::vector<TableFile>& overrides);

    [[nodiscard]] const std::vector<Wording>& all() const;
    /// With its shorthands, such as %V, written out.
    [[nodiscard]] std::string expanded(std::string_view pattern) const;

private:
    void add(const Entry& file, bool is_migrated = false) const;

    std::vector<Entry> own_files_;
    Entry migrated_;
    mutable std::vector<Wording> all_;
    mutable std::vector<Entry> shorthands_;
};

}  // namespace cuwhy::catalog
