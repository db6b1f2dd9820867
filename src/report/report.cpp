#include "report/report.h"

#include <array>

namespace cuwhy::report {

const char* name_of(Severity severity) {
    return std::array{"error", "warning", "note"}.at(static_cast<size_t>(severity));
}

const char* name_of(Certainty certainty) {
    return std::array{"proven", "likely", "possible"}.at(static_cast<size_t>(certainty));
}

const char* extent_of(const Coverage& coverage) {
    if (coverage.served() == 0) return "none";
    return coverage.served() == coverage.parts ? "all" : "some";
}

}  // namespace cuwhy::report
