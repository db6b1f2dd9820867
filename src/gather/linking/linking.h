#pragma once

#include "gather/linking/host_files.h"
#include "gather/second_thread.h"
#include "model/facts.h"

namespace cuwhy::gather {

/// Follows the loader through the plans that the facts have, and records what it meets.
class LinkingReader {
public:
    LinkingReader(const Host& host, Facts& facts) : host_(&host), facts_(&facts) {}

    /// Begins on the plans that were added since the last call, on a second thread. Until `finish`, the caller may
    /// add plans, but must leave the rest of `facts.linking` alone, and must not change the variables.
    void follow_new_plans(SecondThread& second);
    /// Also finds the driver's libraries, and what would mend the plans that fail.
    void finish();

private:
    std::vector<LoadPlan> take_new_plans();
    void follow(std::vector<LoadPlan> plans);

    const Host* host_;
    Facts* facts_;
    std::unique_ptr<HostFiles> files_;
    std::vector<LoadPlan> followed_;
    /// Places in `followed_`.
    std::vector<size_t> failing_;
    std::vector<std::string> torchs_libraries_;
    /// The last member, so that the work ends before the others go.
    std::optional<Pending<void>> following_;
};

}  // namespace cuwhy::gather
