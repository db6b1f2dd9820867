#pragma once

#include "diagnose/cause.h"
#include "model/answers.h"
#include "remedy/change.h"
#include "remedy/request.h"

namespace cuwhy::remedy {

struct Pick {
    PickAnswer answer;
    diagnose::Findings findings;
};

/// The best set of builds for this machine. Companions of PyTorch that are installed come along.
Pick pick(const std::vector<Request>& requests, const Situation& situation, const Preferences& preferences);

}  // namespace cuwhy::remedy
