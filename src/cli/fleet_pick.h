#pragma once

#include "cli/fleet_input.h"
#include "remedy/pick.h"

namespace cuwhy::cli {

/// Equal for nodes that ask the same of a build.
std::string demands_of(const Facts& node);

/// The one build that serves every node; else a finding on the nodes that rule it out. The facts are taken as they
/// are, so the flags must be in them already.
remedy::Pick pick_for_fleet(const std::vector<remedy::Request>& requests, Fleet fleet, const Session& session,
                            const remedy::Preferences& preferences);

}  // namespace cuwhy::cli
