#include "model/finding.h"

#include <algorithm>

namespace cuwhy {

bool has_error(const std::vector<Finding>& findings) {
    return std::ranges::find(findings, Severity::error, &Finding::severity) != findings.end();
}

}  // namespace cuwhy
