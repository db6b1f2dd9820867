#include "base/text.h"
#include "compare/differences.h"
#include "engine/engine.h"
#include "remedy/likeness.h"

namespace cuwhy::engine {
namespace {

diagnose::Findings without_notes(diagnose::Findings findings) {
    std::erase_if(findings, [](const Finding& finding) { return finding.severity == Severity::note; });
    return findings;
}

struct Side {
    std::string name;
    Facts facts;
    diagnose::Findings problems;
};

Side side_of(Snapshot machine, const Terms& terms) {
    auto report = judge(std::move(machine.facts), terms);
    return {std::move(machine.name), std::move(*report.facts), without_notes(std::move(report.findings))};
}

bool has_like(const diagnose::Findings& findings, const Finding& wanted) {
    return std::ranges::any_of(
        findings, [&](const Finding& one) { return one.cause == wanted.cause && one.subject == wanted.subject; });
}

/// A difference explains a finding if the finding goes when that alone is made as on the other side.
void explain_side(const std::array<Side, 2>& sides, size_t index, const std::vector<Difference>& all,
                  const Terms& terms, DiffAnswer& answer) {
    const Side& side = sides.at(index);
    const Side& other = sides.at(1 - index);
    std::map<std::string, diagnose::Findings> left_by_key;
    for (const auto& finding : side.problems) {
        if (has_like(other.problems, finding)) {
            if (index == 0) answer.shared.push_back(finding);
            continue;
        }
        auto differences = all;
        std::erase_if(differences, [&](const Difference& difference) {
            const auto [left, is_new] = left_by_key.try_emplace(difference.key);
            if (is_new)
                left->second =
                    without_notes(terms.findings_in(compare::with_part_of(side.facts, other.facts, difference.key)));
            return has_like(left->second, finding);
        });
        std::erase_if(answer.differences, [&](const Difference& one) {
            return std::ranges::find(differences, one.key, &Difference::key) != differences.end();
        });
        answer.explained.push_back({index, finding, std::move(differences)});
    }
}

bool is_well_known(const Side& side) { return side.facts.gpus && !side.facts.packages.value_or().empty(); }

}  // namespace

Report diff(Snapshot one, Snapshot other, const Terms& terms) {
    const std::array sides{side_of(std::move(one), terms), side_of(std::move(other), terms)};
    const auto differences = compare::differences(sides[0].facts, sides[1].facts);
    DiffAnswer answer{.names = {sides[0].name, sides[1].name},
                      .differences = differences,
                      .is_complete = std::ranges::all_of(sides, is_well_known)};
    for (size_t index = 0; index < sides.size(); ++index) explain_side(sides, index, differences, terms, answer);

    // Nobody wants to be like the side that is broken.
    answer.changed_side = sides[0].problems.empty() && !sides[1].problems.empty() ? 1 : 0;
    const Side& changed = sides.at(answer.changed_side);
    const Side& model = sides.at(1 - answer.changed_side);
    if (!has_error(model.problems))
        std::tie(answer.fix, answer.why_no_fix) =
            remedy::make_like({changed.facts, terms.catalog()}, model.facts, terms.preferences());

    diagnose::Findings findings;
    for (const auto& explained : answer.explained) findings.push_back(explained.finding);
    append(findings, answer.shared);
    return {std::move(findings), changed.facts, std::move(answer)};
}

}  // namespace cuwhy::engine
