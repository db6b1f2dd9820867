#pragma once

#include "model/facts.h"

namespace cuwhy::compare {

/// One kind of a machine's links, in the order of its GPUs or ports.
struct Links {
    std::string key;
    Message label;
    /// `x16 x16 x8 x16`
    std::string value;
};

using Measure = Fact<int> GpuHealth::*;

/// That of each GPU; nothing unless it is known of all.
std::vector<int> measured(const Facts& facts, Measure measure);

/// Empty too where they are not known.
std::vector<RdmaPort> ports_of(const Facts& facts);

/// Those that it has: PCIe, NVLink, and the ports of InfiniBand or RoCE.
std::vector<Links> links_of(const Facts& facts);

/// Whether an NCCL variable that is not among its facts is not set. Snapshots gained those together with `health`.
bool tells_nccl_variables(const Facts& facts);

}  // namespace cuwhy::compare
