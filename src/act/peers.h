#pragma once

#include "base/child.h"
#include "model/health.h"

namespace cuwhy::act {

/// There and back, between the two GPUs whose ordinals are packed into its argument.
extern const Child::Task kCopyBetween;

/// Copies between each pair of the GPUs that ran the kernel, and compares what arrives. Each pair has `timeout`, and
/// none is started after one has hung.
std::vector<PeerCopy> copy_between(const std::vector<Gpu>& gpus, Clock::duration timeout);

}  // namespace cuwhy::act
