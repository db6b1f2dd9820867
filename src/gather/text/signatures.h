#pragma once

#include <memory>

#include "catalog/catalog.h"
#include "model/symptom.h"

namespace cuwhy::gather {

/// One match of one signature.
struct Match {
    size_t begin = 0;
    size_t end = 0;
    /// Its named groups, and those of its details.
    std::map<std::string, std::string, std::less<>> values;
};

/// The patterns of signatures.tsv, compiled. All are tried in one pass; one is compiled alone only once it matches.
class Signatures {
public:
    /// Throws InputError for a pattern that is not valid.
    explicit Signatures(const std::vector<catalog::Signature>& rows);
    Signatures(const Signatures&) = delete;
    Signatures& operator=(const Signatures&) = delete;
    ~Signatures();

    /// The rows that match somewhere in the text.
    [[nodiscard]] std::vector<int> matching(std::string_view text) const;
    [[nodiscard]] std::optional<Match> find(size_t row, std::string_view text, size_t from);

private:
    struct Compiled;
    std::unique_ptr<Compiled> compiled_;
};

}  // namespace cuwhy::gather
