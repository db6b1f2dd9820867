#pragma once

#include "compare/fleet.h"

/// The faults of a node that only its peers show.
namespace cuwhy::engine {

/// Equal for nodes in which the same would be found.
std::string peer_key(const Facts& facts);

/// Corrects the findings of groups that have been judged by themselves. It leaves them unsorted.
void judge_by_peers(std::vector<compare::KindOfNode>& kinds);

}  // namespace cuwhy::engine
