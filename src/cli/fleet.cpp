#include "base/text.h"
#include "cli/command.h"
#include "cli/fleet_input.h"
#include "compare/differences.h"
#include "diagnose/overview.h"
#include "remedy/search.h"

namespace cuwhy::cli {
namespace {

/// Equal for nodes that are alike, have the same findings, and take the same fix.
std::string group_key(const Facts& facts, const Session& session) {
    auto findings = session.findings_in({facts, session.catalog()});
    std::vector lines{compare::fingerprint(facts), std::to_string(findings.size())};
    if (session.supposed().driver.supposed)
        append(findings, session.findings_in({merge(session.supposed(), facts), session.catalog()}));
    for (const auto& finding : findings)
        append(lines, {finding.cause, report::name_of(finding.severity), render(finding.summary)});
    if (has_problem(findings))
        append(lines, {facts.system.distribution.value_or(), facts.system.glibc.value_or().text(),
                       facts.driver.kernel.release, facts.python ? facts.python->executable : ""});
    return join(lines, "\n");
}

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

void judge_group(NodeGroup& group, const Facts& facts, const Session& session) {
    const Facts supposed = merge(session.supposed(), facts);
    const resolve::Situation now(facts, session.catalog());
    const resolve::Situation then(supposed, session.catalog());
    group.overview = brief_overview(now);
    group.findings = session.findings_in(then);
    remedy::attach_fixes(group.findings, then, session.preferences());
    for (auto& finding : group.findings) {
        tell_whose_gpus(finding.fix, group);
        tell_whose_gpus(finding.alternative, group);
    }
    if (session.supposed().driver.version) group.effect = effect_between(session.findings_in(now), group.findings);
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

diagnose::Findings findings_of_fleet(const FleetAnswer& answer) {
    diagnose::Findings findings;
    for (const auto& group : answer.groups) {
        for (auto finding : group.findings) {
            finding.evidence.insert(finding.evidence.begin(), nodes_evidence(group.range));
            findings.push_back(std::move(finding));
        }
    }
    append(findings, findings_on(answer.silent));
    diagnose::sort_findings(findings);
    return findings;
}

int run_fleet(const Session& session) {
    const Options& options = session.options();
    if (!options.suppose.gpus.empty()) throw InputError(msg("fleet takes each node's own GPUs, and no --gpu"));
    auto [kinds, silent] = read_fleet(options.arguments.empty() ? std::vector<std::string>{"-"} : options.arguments,
                                      session, [&](const Facts& facts) { return group_key(facts, session); });
    for (auto& [group, facts] : kinds) judge_group(group, facts, session);
    for (auto& kind : kinds) warn_of_shared_environment(kind, kinds);
    if (includes(options.ignored, "node-without-snapshot")) silent.clear();
    FleetAnswer answer{compare::odd_ones_first(std::move(kinds)), std::move(silent),
                       session.supposed().driver.version.value_or().text()};
    auto findings = findings_of_fleet(answer);
    return session.deliver({std::move(findings), std::nullopt, std::move(answer)});
}

}  // namespace

CommandSpec fleet_command() {
    return {.name = "fleet",
            .purpose = msg("Which nodes differ, and which are broken?"),
            .examples = {"pdsh -w 'node[001-200]' cuwhy snapshot 2>&1 | cuwhy fleet",
                         "cuwhy fleet snapshots/ --expect 'node[001-200]'", "cuwhy fleet snapshots/ --driver 590"},
            .flags = {Flags::gpu, Flags::installing, Flags::ignoring},
            .settings = {{"--expect", "HOSTS", &Options::expect, msg("the nodes that should answer")}},
            .argument_name = "FILE",
            .argument_help = msg("snapshots, or a folder of them; with none, it reads standard input"),
            .run = run_fleet};
}

}  // namespace cuwhy::cli
