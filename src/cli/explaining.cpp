#include "cli/explaining.h"

#include <algorithm>

#include "diagnose/overview.h"
#include "remedy/search.h"

namespace cuwhy::cli {
namespace {

/// The first with a problem. A lone state needs no diagnosis to be chosen.
const Facts& state_that_failed(const std::vector<Facts>& states, const catalog::Catalog& catalog) {
    if (states.size() == 1) return states.front();
    const auto failed = std::ranges::find_if(
        states, [&](const Facts& facts) { return has_problem(diagnose::diagnose({facts, catalog})); });
    return failed == states.end() ? states.front() : *failed;
}

}  // namespace

report::Report explain_states(const std::vector<Facts>& states, const Session& session) {
    const Facts& facts = state_that_failed(states, session.catalog());
    const resolve::Situation situation(facts, session.catalog());
    auto findings = diagnose::diagnose(situation);
    remedy::attach_fixes(findings, situation, session.preferences());
    auto seen = diagnose::overview(situation, findings);
    return {std::move(findings), facts,
            ExplainAnswer{std::move(seen.overview), std::move(seen.cuda_versions), std::move(seen.picture)}};
}

}  // namespace cuwhy::cli
