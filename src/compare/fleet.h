#pragma once

#include "model/comparison.h"
#include "model/facts.h"

namespace cuwhy::compare {

/// A group, and the facts of its first node.
struct KindOfNode {
    NodeGroup group;
    Facts facts;
};

/// With their ranges, and how each differs from the largest. That one comes last, and the worst first.
std::vector<NodeGroup> odd_ones_first(std::vector<KindOfNode> kinds);

/// One entry for each reason.
std::vector<SilentNodes> by_reason(const std::vector<std::pair<std::string, Message>>& nodes);

}  // namespace cuwhy::compare
