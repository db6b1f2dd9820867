#pragma once

#include "diagnose/diagnose.h"
#include "model/answers.h"
#include "remedy/build_search.h"

namespace cuwhy::remedy {

struct Pick {
    PickAnswer answer;
    diagnose::Findings findings;
};

/// The best set of builds for this machine. Companions of PyTorch that are installed come along. With
/// `nodes`, the situation is what a fleet has in common, and the builds suit each of them.
Pick pick(const Order& order, const Situation& situation, const Preferences& preferences,
          const std::vector<Node>& nodes = {});

}  // namespace cuwhy::remedy
