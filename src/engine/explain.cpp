#include <utility>

#include "engine/job.h"
#include "remedy/notebook.h"

namespace cuwhy::engine {
namespace {

Facts with_suppositions(Facts text, const Terms& terms) {
    // A GPU that is named for a text fills a gap in it: the driver and the place stay the text's.
    Facts supposed = terms.supposed();
    if (supposed.gpus) text.gpus = std::exchange(supposed.gpus, {});
    return merge(supposed, text);
}

/// Whether a finding that was made with the machine's facts says as much as one from the text alone, or says it better.
bool covers(const Finding& informed, const Finding& plain, const catalog::Causes& causes) {
    if (informed.cause == plain.cause) return informed.severity <= plain.severity || !informed.symptom.empty();
    if (informed.severity == Severity::note) return false;
    if (causes.of(plain).is_explained_by(informed.cause) && !informed.is_candidate()) return true;
    if (plain.certainty == Certainty::possible || plain.symptom.empty()) return true;
    return plain.certainty != Certainty::proven && !informed.is_candidate() &&
           causes.of(informed).sign(plain.symptom) != nullptr;
}

}  // namespace

Report explain_facts(Facts facts, const Terms& terms) {
    auto report = judge(std::move(facts), terms);
    auto& seen = std::get<CheckAnswer>(report.answer);
    report.answer = ExplainAnswer{std::move(seen.overview), std::move(seen.cuda_versions), std::move(seen.picture)};
    return report;
}

const Facts& first_failed(const std::vector<Facts>& states, const Terms& terms) {
    // A lone state needs no diagnosis to be chosen.
    const auto failed = std::ranges::find_if(states, [&](const Facts& facts) {
        return states.size() == 1 || has_problem(diagnose::diagnose({facts, terms.catalog()}));
    });
    return failed == states.end() ? states.front() : *failed;
}

void keep_what_text_shows(const Facts& text, const Terms& terms, std::vector<Finding>& findings) {
    const auto informed = findings;
    for (auto& plain : judge(with_suppositions(text, terms), terms).findings) {
        const auto covers_it = [&](const Finding& one) { return covers(one, plain, terms.catalog().causes); };
        if ((plain.severity == Severity::note && plain.symptom.empty()) || std::ranges::any_of(informed, covers_it))
            continue;
        std::erase_if(findings,
                      [&](const Finding& one) { return one.cause == plain.cause && one.severity > plain.severity; });
        if (plain.severity != Severity::note)
            plain.explanation.push_back(
                msg("This follows from the text alone. Nothing that was read here confirms it."));
        findings.push_back(std::move(plain));
    }
    diagnose::sort_findings(findings, terms.catalog());
}

Report explain(const std::vector<Facts>& states, const Terms& terms, const Origin& origin) {
    auto informed = states;
    for (auto& facts : informed) {
        facts = origin.machine
                    ? merge(terms.supposed(), merge(without_what_is_known(facts, *origin.machine), *origin.machine))
                    : with_suppositions(std::move(facts), terms);
    }
    // What is ignored still explains a failure.
    const Terms all = terms.ignoring_nothing();
    auto report = explain_facts(first_failed(informed, terms), all);
    if (origin.machine) keep_what_text_shows(first_failed(states, terms), all, report.findings);
    report.findings = terms.without_ignored(std::move(report.findings));
    if (origin.is_notebook) remedy::adapt_to_notebook(report.findings, terms.catalog());
    return report;
}

Report explain(std::string_view text, const Terms& terms, const Origin& origin) {
    job::JobReader reader(terms.catalog(), text::kNoThreads, true);
    reader.read("-", std::nullopt, [&](const auto& take) { take(text); });
    return explain_job(reader.job, terms, [&](const std::vector<Facts>& /*states*/) { return origin; });
}

}  // namespace cuwhy::engine
