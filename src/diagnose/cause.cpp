#include "diagnose/cause.h"

#include "base/text.h"
#include "diagnose/symptoms.h"

namespace cuwhy::diagnose {

namespace causes {
#define CUWHY_CAUSE(name) \
    namespace name {      \
    Cause cause();        \
    }
#include "cause_list.inc"
#undef CUWHY_CAUSE
}  // namespace causes

namespace {

bool explains(const Finding& root, const Finding& finding) {
    const bool other_framework =
        !root.framework.empty() && !finding.framework.empty() && root.framework != finding.framework;
    // What is wrong with one package says nothing of another.
    const bool other_package = finding.stands_alone &&
                               find_cause(root.cause)->stage == find_cause(finding.cause)->stage &&
                               root.subject != finding.subject;
    const bool is_beneath = finding.stands_alone && find_cause(root.cause)->stage <= Stage::devices;
    return root.severity != Severity::note && !root.is_candidate() && !other_framework && !other_package &&
           !is_beneath && includes(find_cause(finding.cause)->explained_by, root.cause);
}

bool has_optional_kernels(const std::string& package, const catalog::Catalog& catalog) {
    const auto* file = catalog.package(package);
    return file != nullptr && file->has_optional_kernels;
}

Findings detect_in(const Situation& view, const Cause& cause) {
    auto found = cause.detect == nullptr ? Findings{} : cause.detect(view);
    for (auto& finding : found) {
        if (!finding.subject.empty() && has_optional_kernels(finding.subject, view.catalog))
            finding = {.severity = Severity::note,
                       .subject = finding.subject,
                       .summary = msg("the optional kernels of {package} do not run here. It works without them",
                                      {{"package", finding.subject}})};
        if (cause.is_per_framework && view.framework != nullptr) finding.framework = view.framework->name;
    }
    return found;
}

/// Moves each finding that another explains into that one's evidence.
void fold_consequences(Findings& findings) {
    for (size_t index = findings.size(); index-- > 0;) {
        const auto root =
            std::ranges::find_if(findings, [&](const Finding& other) { return explains(other, findings[index]); });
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
#define CUWHY_CAUSE(name) list.push_back(causes::name::cause());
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
    const auto other_views = situation.other_views();
    for (const auto& cause : all_causes()) {
        auto found = detect_in(situation, cause);
        for (const auto& view : other_views) {
            if (cause.is_per_framework) append(found, detect_in(view, cause));
        }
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
