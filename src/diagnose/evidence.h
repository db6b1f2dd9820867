#pragma once

#include "diagnose/cause.h"

/// The lines of proof that several rules share.
namespace cuwhy::diagnose {

/// `GeForce GTX 1060`; `sm_61 GPU` when it has no name.
Message gpu_name(const Gpu& gpu);

/// The placeholder {framework}, for the one in view.
Argument framework_name(const Situation& situation);
/// `sm_75 sm_80 compute_120`
std::string list_of(const CodeSet& targets);

Evidence gpu_evidence(const Situation& situation, const Gpu& gpu);
std::vector<Evidence> all_gpus_evidence(const Situation& situation);
Evidence package_evidence(const Package& package);
Evidence targets_evidence(const Situation& situation);
/// Nothing when the driver is not known.
std::vector<Evidence> driver_evidence(const Situation& situation);
std::vector<Evidence> python_evidence(const Facts& facts);
Evidence call_evidence(const DriverCall& call);

/// A path as seen from the folder that has the package: `torch/version.py`.
std::string within(const Package& package, const std::string& path);

}  // namespace cuwhy::diagnose
