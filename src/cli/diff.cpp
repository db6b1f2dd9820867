#include "base/text.h"
#include "cli/command.h"
#include "cli/snapshots.h"
#include "compare/differences.h"
#include "remedy/likeness.h"
#include "remedy/search.h"
#include "text/reader.h"

namespace cuwhy::cli {
namespace {

struct Side {
    std::string name;
    Facts facts;
    diagnose::Findings problems;
};

Side read_side(const std::string& path, const Session& session) {
    const auto text = read_small_input(path);
    if (has_snapshot(text)) {
        auto snapshot = snapshot_in(path, text, session.catalog());
        return {snapshot.name.empty() ? path : snapshot.name, std::move(snapshot.facts)};
    }
    text::TextReader reader(session.catalog(), false);
    reader.feed(text);
    Facts facts = reader.finish().front();
    if (!facts.gpus && facts.packages.value_or().empty())
        throw InputError(trouble_with(path, msg("it is no snapshot, and no text that names a GPU or a framework")));
    return {path, std::move(facts)};
}

diagnose::Findings problems_of(const Facts& facts, const Session& session) {
    auto findings = session.findings_in({facts, session.catalog()});
    std::erase_if(findings, [](const Finding& finding) { return finding.severity == Severity::note; });
    return findings;
}

bool has_like(const diagnose::Findings& findings, const Finding& wanted) {
    return std::ranges::any_of(
        findings, [&](const Finding& one) { return one.cause == wanted.cause && one.subject == wanted.subject; });
}

/// A difference explains a finding if the finding goes when that alone is made as on the other side.
void explain_side(const std::array<Side, 2>& sides, size_t index, const std::vector<Difference>& all,
                  const Session& session, DiffAnswer& answer) {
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
                left->second = problems_of(compare::with_part_of(side.facts, other.facts, difference.key), session);
            return has_like(left->second, finding);
        });
        std::erase_if(answer.differences, [&](const Difference& one) {
            return std::ranges::find(differences, one.key, &Difference::key) != differences.end();
        });
        answer.explained.push_back({index, finding, std::move(differences)});
    }
}

bool is_well_known(const Side& side) { return side.facts.gpus && !side.facts.packages.value_or().empty(); }

int run_diff(const Session& session) {
    const auto& paths = session.options().arguments;
    if (paths.empty() || paths.size() > 2) throw InputError(msg("name one or two snapshots: cuwhy diff theirs.json"));
    Side last = read_side(paths.back(), session);
    std::array sides{paths.size() == 2
                         ? read_side(paths.front(), session)
                         : Side{render(msg("this machine")), merge(session.supposed(), session.read_machine())},
                     std::move(last)};
    for (auto& side : sides) {
        side.problems = problems_of(side.facts, session);
        remedy::attach_fixes(side.problems, {side.facts, session.catalog()}, session.preferences());
    }
    const auto differences = compare::differences(sides[0].facts, sides[1].facts);
    DiffAnswer answer{.names = {sides[0].name, sides[1].name},
                      .differences = differences,
                      .is_complete = std::ranges::all_of(sides, is_well_known)};
    for (size_t index = 0; index < sides.size(); ++index) explain_side(sides, index, differences, session, answer);

    // Nobody wants to be like the side that is broken.
    answer.changed_side = sides[0].problems.empty() && !sides[1].problems.empty() ? 1 : 0;
    const Side& changed = sides.at(answer.changed_side);
    const Side& model = sides.at(1 - answer.changed_side);
    if (!has_error(model.problems))
        std::tie(answer.fix, answer.why_no_fix) =
            remedy::make_like({changed.facts, session.catalog()}, model.facts, session.preferences());

    diagnose::Findings findings;
    for (const auto& explained : answer.explained) findings.push_back(explained.finding);
    append(findings, answer.shared);
    return session.deliver({std::move(findings), changed.facts, std::move(answer)});
}

}  // namespace

CommandSpec diff_command() {
    return {.name = "diff",
            .purpose = msg("Why does it work there, and not here?"),
            .examples = {"cuwhy diff theirs.json", "cuwhy diff mine.json their_collect_env.txt"},
            .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::root, Flags::installing, Flags::ignoring},
            .argument_name = "FILE",
            .argument_help = msg("two snapshots or collect_env outputs; or one, to compare with this machine"),
            .run = run_diff};
}

}  // namespace cuwhy::cli
