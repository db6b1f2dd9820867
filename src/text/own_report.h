#pragma once

#include "catalog/causes.h"
#include "model/symptom.h"

namespace cuwhy::text {

/// Picks cuwhy's own reports out of a text. Their evidence is read again. Their advice is not: it names versions that
/// are not installed, and errors that did not happen.
class OwnReports {
public:
    explicit OwnReports(const catalog::Causes& causes) : causes_(&causes) {}

    /// Takes each cleaned line in turn. It gives back what is not cuwhy's own words, which may be nothing.
    std::string_view evidence_in(std::string_view line, size_t number);

    /// A clue `own-verdict` for each headline, with its summary as the text, and the values `cause`, `severity` and
    /// `last_line`.
    std::vector<Symptom> finish();

private:
    bool is_evidence(std::string_view line, size_t number);
    bool take_headline(std::string_view line, size_t number);

    const catalog::Causes* causes_;
    std::vector<Symptom> verdicts_;
    /// Under the last headline, which is in the first. It is 0 outside a report.
    int paragraph_ = 0;
    size_t last_number_ = 0;
};

}  // namespace cuwhy::text
