#pragma once

#include "compare/fleet.h"

namespace cuwhy {

struct Fleet {
    /// Never empty. Of each group only the nodes are filled in, and the first of them is the one with these facts.
    std::vector<compare::KindOfNode> kinds;
    std::vector<SilentNodes> silent;
};

}  // namespace cuwhy
