#pragma once

#include "diagnose/values.h"

namespace cuwhy::diagnose {

using catalog::Stage;
using Findings = std::vector<Finding>;

/// What every cause finds: errors, then warnings, then notes, and root causes first.
Findings diagnose(const Situation& situation);

void sort_findings(Findings& findings, const catalog::Catalog& catalog);

}  // namespace cuwhy::diagnose
