#include "diagnose/symptoms.h"

#include "base/text.h"
#include "diagnose/context.h"

namespace cuwhy::diagnose {
namespace {

constexpr int kProven = 95;
constexpr int kLikely = 60;
constexpr int kWorthNaming = 10;
/// Versions and GPUs as a text states them, with and without a symptom that agrees.
constexpr int kStatedAndShown = 90;
constexpr int kOnlyStated = 65;
constexpr size_t kMostSymptomsShown = 3;

const Sign* sign_of(const Cause& cause, const std::string& symptom) {
    const auto found = std::ranges::find(cause.shown_by, symptom, &Sign::symptom);
    return found == cause.shown_by.end() ? nullptr : &*found;
}

std::optional<Finding> best_reading(const Cause& cause, const Situation& situation) {
    std::optional<Finding> best;
    for (const auto& symptom : situation.symptoms) {
        const Sign* sign = sign_of(cause, symptom.id);
        if (sign == nullptr) continue;
        Finding finding{.severity = cause.stage == Stage::remarks ? Severity::note : Severity::error,
                        .summary = cause.title,
                        .evidence = {symptom_evidence(symptom)},
                        .symptom = symptom.id,
                        .line = symptom.line,
                        .odds = sign->odds,
                        .only_from_symptom = true};
        if (cause.interpret != nullptr) cause.interpret(situation, symptom, finding);
        finding.certainty = certainty_of(finding.odds);
        if (!finding.is_candidate()) finding.settled_by.reset();
        if (finding.is_candidate() && !finding.settled_by && situation.facts.hearsay)
            finding.settled_by = Command::of({"cuwhy"});
        const auto merit = [](const Finding& f) { return std::pair(f.severity != Severity::note, f.odds); };
        if (finding.odds >= kWorthNaming && (!best || merit(finding) > merit(*best))) best = std::move(finding);
    }
    return best;
}

/// The cause's other symptoms, one of each kind, after the one that the finding rests on.
void add_other_symptoms(const Cause& cause, const Situation& situation, Finding& finding) {
    std::vector<std::string> shown{finding.symptom};
    for (const auto& symptom : situation.symptoms) {
        const bool is_its_own = sign_of(cause, symptom.id) != nullptr;
        const auto same_place = [&](const Evidence& line) {
            return line.source.starts_with(symptom.source) &&
                   line.label.pattern == symptom_evidence(symptom).label.pattern;
        };
        if (!is_its_own || includes(shown, symptom.id) || shown.size() == kMostSymptomsShown ||
            std::ranges::any_of(finding.evidence, same_place))
            continue;
        finding.evidence.insert(finding.evidence.begin() + static_cast<std::ptrdiff_t>(shown.size()),
                                symptom_evidence(symptom));
        shown.push_back(symptom.id);
    }
}

/// The facts show the cause, and a symptom of it was seen.
void confirm(Finding& finding, const Symptom& symptom, int odds, const Situation& situation) {
    finding.evidence.insert(finding.evidence.begin(), symptom_evidence(symptom));
    finding.symptom = symptom.id;
    finding.line = symptom.line;
    // What was only doubtful has now been seen to fail.
    if (finding.certainty == Certainty::possible && odds >= kLikely) {
        finding.severity = Severity::error;
        finding.certainty = Certainty::likely;
    }
    if (situation.facts.hearsay)
        finding.certainty = std::max(finding.certainty, certainty_of(std::max(odds, kStatedAndShown)));
}

}  // namespace

Certainty certainty_of(int odds) {
    if (odds >= kProven) return Certainty::proven;
    return odds >= kLikely ? Certainty::likely : Certainty::possible;
}

Evidence symptom_evidence(const Symptom& symptom) {
    const auto text = symptom.count == 1
                          ? verbatim(symptom.text)
                          : msg("{text} (seen {count} times)", {{"text", symptom.text}, {"count", symptom.count}});
    return {msg("Seen"), text, symptom.source};
}

void weigh_symptoms(const Cause& cause, const Situation& situation, Findings& findings) {
    const auto reading = best_reading(cause, situation);
    const auto own = std::ranges::find_if(situation.symptoms, [&](const Symptom& symptom) {
        if (reading) return symptom.id == reading->symptom && symptom.line == reading->line;
        return sign_of(cause, symptom.id) != nullptr;
    });
    const auto shown =
        std::ranges::find_if(findings, [](const Finding& finding) { return finding.severity != Severity::note; });
    if (shown != findings.end() && own != situation.symptoms.end()) {
        confirm(*shown, *own, reading ? reading->odds : 0, situation);
        add_other_symptoms(cause, situation, *shown);
    } else if (reading) {
        findings = {*reading};
        add_other_symptoms(cause, situation, findings.front());
    }
    if (!situation.facts.hearsay) return;
    std::erase_if(findings, [&](const Finding& finding) { return finding.symptom.empty() && !cause.needs_no_symptom; });
    for (auto& finding : findings) {
        if (finding.symptom.empty()) finding.certainty = std::max(finding.certainty, certainty_of(kOnlyStated));
    }
}

void drop_outweighed(Findings& findings, const Situation& situation) {
    const Findings all = findings;
    const auto is_outweighed = [&](const Finding& finding, const Finding& other) {
        if (other.severity == Severity::note || other.cause == finding.cause) return false;
        if (finding.symptom.empty()) {
            return situation.facts.hearsay && finding.severity != Severity::note && !other.symptom.empty() &&
                   other.certainty != Certainty::possible;
        }
        const Cause& rival = *find_cause(other.cause);
        // A consequence does not outweigh its root, however sure it is.
        if (finding.certainty != Certainty::possible && includes(rival.explained_by, finding.cause)) return false;
        const bool explains_it = sign_of(rival, finding.symptom) != nullptr;
        if (other.certainty == Certainty::possible) return false;
        // An error's bare meaning adds nothing to its cause.
        if (finding.cause == "cuda-error-code") return explains_it || other.line == finding.line;
        if (!finding.only_from_symptom || finding.has_no_rival) return false;
        // Beside a finding that is likely, a mere possibility would only distract.
        if (finding.certainty == Certainty::possible) return explains_it || finding.severity != Severity::note;
        return explains_it && finding.certainty != Certainty::proven &&
               (!other.only_from_symptom || other.odds > finding.odds);
    };
    std::erase_if(findings, [&](const Finding& finding) {
        const bool refuted = situation.facts.hearsay && finding.symptom.empty() && finding.severity != Severity::note &&
                             kernels_ran(situation);
        return refuted || std::ranges::any_of(all, [&](const Finding& other) { return is_outweighed(finding, other); });
    });
}

}  // namespace cuwhy::diagnose
