#pragma once

#include "engine/engine.h"
#include "job/job.h"

namespace cuwhy::engine {

/// Gives the machine that printed a text, where that is wanted.
using OriginFinder = std::function<Origin(const std::vector<Facts>& states)>;

/// Tells a job's first failure from its echoes, explains that one, and names its rank.
Report explain_job(const job::Job& job, const Terms& terms, const OriginFinder& origin_of);

}  // namespace cuwhy::engine
