#pragma once

#include "model/answers.h"
#include "model/facts.h"

/// What `check --health` and `probe --peers` show of what they read.
namespace cuwhy::diagnose {

/// Gives the answer its verdict on `facts.health`, and a line for each thing that was checked.
void add_health(const Facts& facts, CheckAnswer& answer);

Evidence port_evidence(const RdmaPort& port);
Evidence shared_memory_evidence(const Fact<int>& mebibytes);
Evidence locked_memory_evidence(const Fact<int>& kibibytes);
Evidence copy_evidence(const PeerCopy& copy);

}  // namespace cuwhy::diagnose
