#include "diagnose/weighing.h"

#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/detector.h"
#include "diagnose/evaluator.h"
#include "diagnose/evidence.h"
#include "diagnose/sequel.h"

namespace cuwhy::diagnose {
namespace {

using catalog::Cause;

/// Versions and GPUs as a text states them, with and without a symptom that agrees.
constexpr int kStatedAndShown = 90;
constexpr int kOnlyStated = 65;
constexpr size_t kMostSymptomsShown = 3;

std::optional<Finding> judge_symptom(const Cause& cause, const Situation& situation, const Symptom& symptom,
                                     Finding draft) {
    Lead lead{.symptom = &symptom, .cause = &cause};
    for (const auto name : cause.detectors) {
        if (const auto read = find_detector(name)->read) lead.values.merge(read(situation, symptom));
    }
    return judge(lead, situation, std::move(draft));
}

/// A shell has said that there is no such program.
bool was_not_found(std::string_view program, const Situation& situation) {
    return std::ranges::any_of(situation.symptoms, [&](const Symptom& symptom) {
        return symptom.id == "no-such-program" && symptom.value("absent") == program;
    });
}

std::optional<Finding> best_reading(const Cause& cause, const Situation& situation) {
    std::optional<Finding> best;
    std::tuple<bool, bool, int> best_merit;
    for (const auto& symptom : situation.symptoms) {
        const auto* sign = cause.sign(symptom.id);
        if (sign == nullptr) continue;
        auto draft = draft_from(symptom);
        draft.severity = cause.stage == Stage::remarks ? Severity::note : Severity::error;
        draft.summary = cause.page("title");
        draft.odds = sign->odds;
        draft.only_from_symptom = true;
        auto finding = judge_symptom(cause, situation, symptom, std::move(draft));
        if (!finding) continue;
        const std::tuple merit(finding->severity != Severity::note, !was_outlived(symptom), finding->odds);
        if (best && merit <= best_merit) continue;
        best = std::move(finding);
        best_merit = merit;
    }
    if (best && !best->is_candidate()) best->settled_by.reset();
    if (best && best->is_candidate() && situation.facts.hearsay &&
        (!best->settled_by || was_not_found(best->settled_by->words.front(), situation)))
        best->settled_by = Command::of({"cuwhy"});
    return best;
}

void note_each_symptom(const Cause& cause, const Situation& situation, Findings& findings) {
    for (const auto& sign : cause.signs()) {
        const Symptom* symptom = situation.saw(sign.symptom);
        auto note = symptom == nullptr ? std::nullopt : judge_symptom(cause, situation, *symptom, draft_from(*symptom));
        if (!note) continue;
        note->severity = Severity::note;
        findings.push_back(std::move(*note));
    }
}

/// The cause's other symptoms, one of each kind, after the one that the finding rests on.
void add_other_symptoms(const Cause& cause, const Situation& situation, Finding& finding) {
    std::vector<std::string> shown{finding.symptom};
    for (const auto& symptom : situation.symptoms) {
        const bool is_its_own = cause.sign(symptom.id) != nullptr;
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
    if (finding.certainty == Certainty::possible && certainty_of(odds) != Certainty::possible) {
        finding.severity = Severity::error;
        finding.certainty = Certainty::likely;
    }
    if (situation.facts.hearsay)
        finding.certainty = std::max(finding.certainty, certainty_of(std::max(odds, kStatedAndShown)));
}

bool is_outweighed(const Finding& finding, const Finding& other, const Situation& situation) {
    const auto& causes = situation.catalog.causes;
    if (other.severity == Severity::note || other.cause == finding.cause) return false;
    if (finding.symptom.empty()) {
        return situation.facts.hearsay && finding.severity != Severity::note && !other.symptom.empty() &&
               other.certainty != Certainty::possible;
    }
    const Cause& rival = causes.of(other);
    // A consequence does not outweigh its root, however sure it is.
    if (finding.certainty != Certainty::possible && rival.is_explained_by(finding.cause)) return false;
    const bool explains_it = rival.sign(finding.symptom) != nullptr;
    const bool is_bare_note = causes.of(finding).is_last_resort && finding.severity == Severity::note;
    if (other.certainty == Certainty::possible) return is_bare_note && other.line == finding.line;
    // An error's bare meaning adds nothing to its cause.
    if (causes.of(finding).is_last_resort) return explains_it || other.line == finding.line || finding.is_candidate();
    if (!finding.only_from_symptom || finding.has_no_rival) return false;
    // Beside a finding that is likely, a mere possibility would only distract.
    if (finding.certainty == Certainty::possible)
        return explains_it || finding.severity != Severity::note || other.line == finding.line;
    return explains_it && finding.certainty != Certainty::proven &&
           (!other.only_from_symptom || other.odds > finding.odds);
}

}  // namespace

Finding draft_from(const Symptom& symptom) {
    return {.evidence = {symptom_evidence(symptom)}, .symptom = symptom.id, .line = symptom.line};
}

void weigh_symptoms(const Cause& cause, const Situation& situation, Findings& findings) {
    if (cause.notes_each_symptom) {
        note_each_symptom(cause, situation, findings);
        return;
    }
    const auto reading = best_reading(cause, situation);
    const auto own = std::ranges::find_if(situation.symptoms, [&](const Symptom& symptom) {
        if (reading) return symptom.id == reading->symptom && symptom.line == reading->line;
        return cause.sign(symptom.id) != nullptr;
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
    std::erase_if(findings, [&](const Finding& finding) {
        const bool refuted = situation.facts.hearsay && finding.symptom.empty() && finding.severity != Severity::note &&
                             kernels_ran(situation);
        return refuted ||
               std::ranges::any_of(all, [&](const Finding& other) { return is_outweighed(finding, other, situation); });
    });
}

}  // namespace cuwhy::diagnose
