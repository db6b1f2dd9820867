#pragma once

#include "model/report.h"

namespace cuwhy::engine {

inline Evidence nodes_evidence(const std::string& range) { return {msg("Nodes"), verbatim(range), ""}; }
/// One warning for each reason.
std::vector<Finding> findings_on(const std::vector<SilentNodes>& silent);

}  // namespace cuwhy::engine
