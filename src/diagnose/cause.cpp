#include "diagnose/cause.h"

#include "base/text.h"
#include "diagnose/symptoms.h"

namespace cuwhy::diagnose {

namespace causes {
#define CUWHY_CAUSE(name) Cause name();
#include "cause_list.inc"
#undef CUWHY_CAUSE
}  // namespace causes

namespace {

/// Moves each finding that another explains into that one's evidence.
void fold_consequences(Findings& findings) {
    for (size_t index = findings.size(); index-- > 0;) {
        const auto& roots = find_cause(findings[index].cause)->explained_by;
        const auto root = std::ranges::find_if(findings, [&](const Finding& other) {
            return other.severity != Severity::note && !other.is_candidate() && includes(roots, other.cause);
        });
        if (root == findings.end()) continue;
        if (findings[index].certainty != Certainty::possible)
            root->evidence.push_back({msg("Also"), findings[index].summary, ""});
        findings.erase(findings.begin() + static_cast<std::ptrdiff_t>(index));
    }
}

}  // namespace

const std::vector<Cause>& all_causes() {
    static const auto sorted = [] {
        std::vector<Cause> list;
#define CUWHY_CAUSE(name) list.push_back(causes::name());
#include "cause_list.inc"
#undef CUWHY_CAUSE
        std::ranges::stable_sort(list, {}, &Cause::stage);
        return list;
    }();
    return sorted;
}

const Cause* find_cause(std::string_view id) {
    const auto found = std::ranges::find(all_causes(), id, &Cause::id);
    return found == all_causes().end() ? nullptr : &*found;
}

void sort_findings(Findings& findings) {
    std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
        // Candidates come last, the likeliest first. Within a stage, the first failure is the root of the later ones.
        const bool is_candidate = finding.is_candidate();
        return std::tuple(finding.severity, is_candidate, is_candidate ? -finding.odds : 0,
                          find_cause(finding.cause)->stage, finding.line);
    });
}

Findings diagnose(const Situation& situation) {
    Findings findings;
    for (const auto& cause : all_causes()) {
        auto found = cause.detect == nullptr ? Findings{} : cause.detect(situation);
        weigh_symptoms(cause, situation, found);
        for (auto& finding : found) {
            finding.cause = cause.id;
            findings.push_back(std::move(finding));
        }
    }
    drop_outweighed(findings, situation);
    sort_findings(findings);
    fold_consequences(findings);
    return findings;
}

}  // namespace cuwhy::diagnose
