#include "cli/explaining.h"

#include <algorithm>

#include "diagnose/overview.h"
#include "remedy/search.h"

namespace cuwhy::cli {

report::Report explain_states(const std::vector<Facts>& states, const Session& session) {
    const auto failed = std::ranges::find_if(states, [&](const Facts& facts) {
        return std::ranges::any_of(diagnose::diagnose({facts, session.catalog()}),
                                   [](const Finding& finding) { return finding.severity != Severity::note; });
    });
    const Facts& facts = failed == states.end() ? states.front() : *failed;
    const resolve::Situation situation(facts, session.catalog());
    auto findings = diagnose::diagnose(situation);
    remedy::attach_fixes(findings, situation, session.preferences());
    auto seen = diagnose::overview(situation, findings);
    return {std::move(findings), facts, ExplainAnswer{std::move(seen.overview), std::move(seen.cuda_versions)}};
}

}  // namespace cuwhy::cli
