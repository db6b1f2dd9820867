#pragma once

#include "compare/fleet.h"

/// The faults of a node that only its peers show.
namespace cuwhy::engine {

/// Equal for nodes in which the same would be found.
std::string peer_key(const Facts& facts);

/// The findings of each kind, in their order. Their groups have been judged by themselves already.
std::vector<std::vector<Finding>> judge_by_peers(const std::vector<compare::KindOfNode>& kinds);

}  // namespace cuwhy::engine
