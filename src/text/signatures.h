#pragma once

#include <memory>

#include "catalog/catalog.h"
#include "model/symptom.h"

namespace cuwhy::text {

/// One match of one signature.
struct Match {
    size_t begin = 0;
    size_t end = 0;
    /// Its named groups, and those of its details.
    std::map<std::string, std::string, std::less<>> values;
};

/// A part of a text in which a row may match.
struct Occurrence {
    size_t row = 0;
    size_t begin = 0;
    size_t end = 0;

    auto operator<=>(const Occurrence&) const = default;
};

/// The patterns of signatures.tsv. Compiling them takes longer than reading a paste, so each is compiled only once
/// a text has one of its keywords.
class Signatures {
public:
    /// Throws InputError for a site's pattern that is not valid.
    explicit Signatures(const catalog::Table<catalog::Signature>& table);
    Signatures(const Signatures&) = delete;
    Signatures& operator=(const Signatures&) = delete;
    ~Signatures();

    /// They hold every match, and are in the order of rows and then of the text. Any thread may call this one.
    [[nodiscard]] std::vector<Occurrence> places(std::string_view text) const;
    [[nodiscard]] std::optional<Match> find(std::string_view text, Occurrence place);

private:
    struct Compiled;
    std::unique_ptr<Compiled> compiled_;
};

}  // namespace cuwhy::text
