#include "base/text.h"
#include "compare/differences.h"
#include "diagnose/context.h"
#include "diagnose/overview.h"
#include "engine/engine.h"

namespace cuwhy::engine {
namespace {

/// Equal GPUs share a line, and the sources and the lists of code are left to `check`.
std::vector<Evidence> brief_overview(const resolve::Situation& situation) {
    const auto all = diagnose::overview(situation, {}).overview;
    std::vector<Evidence> lines;
    std::vector<std::string> seen;
    for (const auto& line : all) {
        const auto text = render(line.text);
        if (line.label.empty() || includes(seen, text)) continue;
        seen.push_back(text);
        const auto count = std::ranges::count(all, text, [](const Evidence& other) { return render(other.text); });
        lines.push_back({line.label, count > 1 ? verbatim(std::to_string(count) + " x " + text) : line.text, ""});
    }
    return lines;
}

/// A command that names a GPU by its UUID is right for one node only.
void tell_whose_gpus(std::optional<Fix>& fix, const NodeGroup& group) {
    const auto names_a_gpu = [](const Command& command) { return contains(join(command.words, " "), "GPU-"); };
    if (fix && group.nodes.size() > 1 && std::ranges::any_of(fix->commands, names_a_gpu))
        fix->remarks.push_back(msg("These are the GPUs of {node}. For those of another node, run cuwhy there.",
                                   {{"node", group.nodes.front()}}));
}

DriverEffect effect_between(const diagnose::Findings& now, const diagnose::Findings& then) {
    if (has_error(now)) return has_error(then) ? DriverEffect::broken_already : DriverEffect::cures;
    return has_error(then) ? DriverEffect::breaks : DriverEffect::none;
}

void judge_group(NodeGroup& group, const Facts& facts, const Terms& terms) {
    group.overview = brief_overview({facts, terms.catalog()});
    group.findings = check(facts, terms).findings;
    for (auto& finding : group.findings) {
        tell_whose_gpus(finding.fix, group);
        tell_whose_gpus(finding.alternative, group);
    }
    if (terms.supposed().driver.version) group.effect = effect_between(terms.findings_in(facts), group.findings);
}

/// Nodes often share one environment, where a build that cures some of them can break the others.
void warn_of_shared_environment(compare::KindOfNode& kind, const std::vector<compare::KindOfNode>& kinds) {
    const auto shares_it = [&](const compare::KindOfNode& other) {
        return &other != &kind && other.facts.python && other.facts.python->executable == kind.facts.python->executable;
    };
    if (!kind.facts.python || std::ranges::none_of(kinds, shares_it)) return;
    for (auto& finding : kind.group.findings) {
        for (auto* fix : {&finding.fix, &finding.alternative}) {
            if (!*fix || (*fix)->install.empty()) continue;
            (*fix)->remarks.push_back(msg(
                "If other nodes share this environment, this can break them. Choose a build for all with: cuwhy pick "
                "{package} --from FILE",
                {{"package", finding.framework.empty() ? "torch" : finding.framework}}));
        }
    }
}

/// The model and the number of a node's GPUs, where they are all alike.
std::pair<std::string, std::ptrdiff_t> outfit_of(const Facts& facts) {
    const auto& gpus = facts.gpus.value_or();
    const auto is_alike = [&](const Gpu& gpu) { return gpu.name == gpus.front().name; };
    if (gpus.empty() || !std::ranges::all_of(gpus, is_alike)) return {};
    // In a job or a container, the driver lists only the GPUs that were given.
    const auto driven = std::ranges::count_if(gpus, &Gpu::driven);
    const bool sees_all = driven > 0 && !facts.system.container && diagnose::scheduler_of(facts) == nullptr;
    return {gpus.front().name, sees_all ? driven : std::ssize(gpus)};
}

/// Nodes are built with half the GPUs of others, or a quarter, but not with one less.
void find_lost_gpus(std::vector<compare::KindOfNode>& kinds, const Terms& terms) {
    std::map<std::pair<std::string, std::ptrdiff_t>, size_t> nodes;
    for (const auto& [group, facts] : kinds) nodes[outfit_of(facts)] += group.nodes.size();
    for (auto& [group, facts] : kinds) {
        const auto own = outfit_of(facts);
        const auto fuller = std::ranges::find_if(nodes, [&](const auto& other) {
            return other.first.first == own.first && other.first.second > own.second &&
                   other.first.second < 2 * own.second && other.second >= nodes.at(own);
        });
        if (fuller == nodes.end() || has_error(group.findings)) continue;
        append(group.findings,
               terms.without_ignored(
                   {{.cause = "node-lacks-gpu",
                     .certainty = Certainty::likely,
                     .summary = msg("only {count} of the usual {usual} GPUs are there",
                                    {{"count", own.second}, {"usual", fuller->first.second}}),
                     .fix = Fix{.summary = msg("read the kernel's log on that node"),
                                .commands = {Command::of({"sudo", "dmesg", "--level", "err,warn"})},
                                .remarks = {msg("If the node was built so, add --ignore node-lacks-gpu.")}}}}));
        diagnose::sort_findings(group.findings, terms.catalog());
    }
}

diagnose::Findings findings_of_fleet(const FleetAnswer& answer, const catalog::Catalog& catalog) {
    diagnose::Findings findings;
    for (const auto& group : answer.groups) {
        for (auto finding : group.findings) {
            finding.evidence.insert(finding.evidence.begin(), nodes_evidence(group.range));
            findings.push_back(std::move(finding));
        }
    }
    append(findings, findings_on(answer.silent));
    diagnose::sort_findings(findings, catalog);
    return findings;
}

}  // namespace

std::vector<Finding> findings_on(const std::vector<SilentNodes>& silent) {
    std::vector<Finding> findings;
    for (const auto& nodes : silent)
        findings.push_back({.cause = "node-without-snapshot",
                            .severity = Severity::warning,
                            .summary = msg("{nodes}: {why}", {{"nodes", nodes.range}, {"why", nodes.why}})});
    return findings;
}

std::string group_key(const Facts& facts, const Terms& terms) {
    auto findings = terms.findings_in(facts);
    std::vector lines{compare::fingerprint(facts), std::to_string(findings.size())};
    if (terms.supposed().driver.supposed) append(findings, terms.findings_in(merge(terms.supposed(), facts)));
    for (const auto& finding : findings)
        append(lines, {finding.cause, std::to_string(static_cast<int>(finding.severity)), render(finding.summary)});
    if (has_problem(findings))
        append(lines, {facts.system.distribution.value_or(), facts.system.glibc.value_or().text(),
                       facts.driver.kernel.release, facts.python ? facts.python->executable : ""});
    return join(lines, "\n");
}

Report judge_fleet(Fleet fleet, const Terms& terms) {
    for (auto& [group, facts] : fleet.kinds) judge_group(group, facts, terms);
    find_lost_gpus(fleet.kinds, terms);
    for (auto& kind : fleet.kinds) warn_of_shared_environment(kind, fleet.kinds);
    if (terms.without_ignored(findings_on(fleet.silent)).empty()) fleet.silent.clear();
    FleetAnswer answer{compare::odd_ones_first(std::move(fleet.kinds)), std::move(fleet.silent),
                       terms.supposed().driver.version.value_or().text()};
    auto findings = findings_of_fleet(answer, terms.catalog());
    return {std::move(findings), std::nullopt, std::move(answer)};
}

}  // namespace cuwhy::engine
