#pragma once

#include "model/facts.h"
#include "model/finding.h"

namespace cuwhy::diagnose {

/// The job of a cluster's scheduler that this shell is in.
struct Job {
    std::string scheduler;
    /// The one that says so.
    std::string variable;
    /// Starts a shell in a job that has one GPU.
    std::vector<std::string> request;
    /// A variable says that it was given some. Not every scheduler has one.
    bool has_gpus = false;

    [[nodiscard]] Fix ask_for_a_gpu() const;
};

std::optional<Job> job_of(const Facts& facts);

/// A job or a container sees the whole bus, but is given only some of its GPUs, and its user restarts no machine.
bool has_only_a_share(const Facts& facts);

}  // namespace cuwhy::diagnose
