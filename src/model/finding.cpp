#include "model/finding.h"

#include <algorithm>

namespace cuwhy {

bool has_error(const std::vector<Finding>& findings) {
    return std::ranges::find(findings, Severity::error, &Finding::severity) != findings.end();
}

bool has_problem(const std::vector<Finding>& findings) {
    return std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity != Severity::note; });
}

}  // namespace cuwhy
