#include "base/text.h"
#include "engine/engine.h"

/// The questions about another Python, or another process, than this shell's.
namespace cuwhy::engine {
namespace {

bool says_the_same(const Finding& one, const Finding& other) {
    return one.cause == other.cause && render(one.summary) == render(other.summary);
}

bool is_among(const Finding& finding, const std::vector<Finding>& findings) {
    return std::ranges::any_of(findings, [&](const Finding& other) { return says_the_same(finding, other); });
}

/// `torch 2.9.0+cu126, vllm`: the one at fault, or else the first that was judged, and the name of one more.
std::string main_packages(const Facts& facts, const std::vector<Finding>& findings) {
    const Package* first = has_problem(findings) ? facts.package(findings.front().subject) : nullptr;
    std::string more;
    for (const auto& package : facts.packages.value_or()) {
        if (!package.has_view() || &package == first) continue;
        if (first == nullptr) {
            first = &package;
        } else if (more.empty()) {
            more = ", " + package.name;
        }
    }
    return first == nullptr ? "" : std::string(trim(first->name + " " + first->version_text())) + more;
}

}  // namespace

Report check_pythons(const Facts& machine, const std::vector<NamedFacts>& pythons, const Terms& terms) {
    Report report = check(machine, terms);
    std::erase_if(report.findings, [](const Finding& finding) { return finding.severity == Severity::note; });
    PythonsAnswer answer{.shared = report.findings};
    for (const auto& [name, facts, has_own_variables] : pythons) {
        auto own = check(facts, terms);
        for (auto finding : own.findings) {
            if (finding.severity == Severity::note || is_among(finding, answer.shared)) continue;
            finding.evidence.insert(finding.evidence.begin(), {msg("Environment"), verbatim(name), ""});
            report.findings.push_back(std::move(finding));
        }
        answer.pythons.push_back(
            {.name = name,
             .executable = facts.python.value_or().executable,
             .package = main_packages(facts, own.findings),
             .has_own_variables = has_own_variables,
             .confirmed = std::get<CheckAnswer>(own.answer).confirmed && !has_problem(own.findings),
             .findings = std::move(own.findings),
             .unknown = unknowns(facts)});
    }
    diagnose::sort_findings(report.findings, terms.catalog());
    report.answer = std::move(answer);
    return report;
}

std::vector<BrokenPython> broken_among(const std::vector<NamedFacts>& others, const Facts& machine,
                                       const Terms& terms) {
    std::vector<BrokenPython> broken;
    for (const auto& [name, facts, has_own_variables] : others) {
        const auto findings = terms.findings_in(merge(terms.supposed(), facts));
        // What is wrong with the machine is said anyway.
        const auto fault = std::ranges::find_if(findings, [&](const Finding& finding) {
            return finding.severity == Severity::error &&
                   (terms.catalog().causes.of(finding).stage > diagnose::Stage::devices ||
                    !is_among(finding, terms.findings_in(merge(terms.supposed(), machine))));
        });
        if (fault != findings.end())
            broken.push_back({name, facts.python.value_or().executable, fault->cause, has_own_variables});
    }
    return broken;
}

Report check_process(ProcessFacts found, const Terms& terms) {
    if (!found.process.was_read) return {{}, std::move(found.facts), ProcessAnswer{{}, std::move(found.process)}};
    Report report = check(found.facts, terms);
    // Its Python is not this shell's, so there is no other to point to.
    std::erase_if(report.findings,
                  [&](const Finding& one) { return one.cause == "no-framework" && !found.facts.python; });
    for (auto& finding : report.findings) {
        for (auto* fix : {&finding.fix, &finding.alternative}) {
            if (!*fix || finding.severity == Severity::note) continue;
            if (found.process.is_in_container && terms.catalog().causes.of(finding).stage > diagnose::Stage::devices)
                (*fix)->remarks.push_back(msg("The process runs in a container, and these paths are inside it."));
            (*fix)->remarks.push_back(
                msg("A running program keeps its variables and libraries. Make the change where it is started, such as "
                    "its script or its service's file. Then start it again, and check its new number with --pid."));
            // It would test this shell.
            (*fix)->confirm.reset();
        }
    }
    report.answer = ProcessAnswer{std::get<CheckAnswer>(report.answer), std::move(found.process)};
    return report;
}

}  // namespace cuwhy::engine
