#include "remedy/pick.h"

#include "base/error.h"
#include "base/text.h"
#include "compare/differences.h"
#include "compare/hostlist.h"
#include "engine/engine.h"

namespace cuwhy::engine {
namespace {

/// For another system or another Python, the environment here is not the one to install into.
Facts place_to_install(const Facts& supposed, const Facts& here) {
    Facts facts = merge(supposed, here);
    const auto differs = [](const auto& named, const auto& found) { return named && named.value() != found.value(); };
    const auto series = [](const Facts& of) {
        return std::pair(of.python_version().value_or(Version{}).series(), of.python && of.python->free_threaded);
    };
    const bool other_python = supposed.python && series(supposed) != series(here);
    if (!other_python && !differs(supposed.system.os, here.system.os) &&
        !differs(supposed.system.arch, here.system.arch))
        return facts;
    if (facts.python)
        facts.python = {{.version = facts.python->version, .free_threaded = facts.python->free_threaded}, ""};
    facts.packages = {};
    facts.other_pythons.clear();
    facts.uv_on_path = false;
    return facts;
}

using Kinds = std::vector<const compare::KindOfNode*>;
using Picker = std::function<remedy::Pick(const Kinds&)>;

std::string range_of(const Kinds& kinds) {
    std::vector<std::string> nodes;
    for (const auto* kind : kinds) append(nodes, kind->group.nodes);
    return compare::host_range(std::move(nodes));
}

std::string environment_of(const Facts& facts) {
    std::string text = facts.python ? facts.python->executable : "";
    for (const auto& package : facts.packages.value_or()) text += "\n" + package.name + " " + package.version_text();
    return text;
}

/// The next job may be given the GPUs that this one was not.
void show_every_gpu(Facts& facts) {
    facts.variables.erase("CUDA_VISIBLE_DEVICES");
    for (auto& gpu : *facts.gpus) gpu.ordinal.reset();
}

/// What the commands are written for: every model of GPU, the oldest driver, and what all have installed.
Facts common_ground(const Kinds& kinds) {
    Facts common = kinds.front()->facts;
    common.gpus->clear();
    for (const auto* kind : kinds) {
        const Facts& facts = kind->facts;
        for (auto gpu : *facts.gpus) {
            // Whether its own driver has it is asked node by node.
            gpu.driven = true;
            if (std::ranges::find(*common.gpus, gpu.name, &Gpu::name) == common.gpus->end())
                common.gpus->push_back(gpu);
        }
        if (facts.driver.version && (!common.driver.version || *facts.driver.version < *common.driver.version))
            common.driver = facts.driver;
        if (environment_of(facts) == environment_of(kinds.front()->facts)) continue;
        if (common.python) common.python = {{.version = common.python->version}, ""};
        common.packages = {};
    }
    return common;
}

/// What speaks against these builds, in a pick that failed.
std::pair<std::string, Message> objection_in(const remedy::Pick& failed, const std::vector<Install>& builds) {
    for (const auto& [build, cause, reason, chosen] : failed.answer.candidates) {
        if (cause.empty() || !includes(builds, build)) continue;
        const auto name = build.package + " " + build.tagged_version();
        return {cause, msg("{build}: {reason}", {{"build", name}, {"reason", reason}})};
    }
    return {failed.findings.at(0).cause, failed.findings.at(0).summary};
}

remedy::Pick shared_pick(const remedy::Requests& requests, const Terms& terms, const Kinds& kinds) {
    std::vector<remedy::Node> nodes;
    for (const auto* kind : kinds) nodes.push_back({kind->group.range, &kind->facts});
    const Facts common = kinds.size() == 1 ? kinds.front()->facts : common_ground(kinds);
    auto result = remedy::pick(requests, {common, terms.catalog()}, terms.preferences(),
                               kinds.size() == 1 ? std::vector<remedy::Node>{} : nodes);
    const auto line = nodes_evidence(range_of(kinds));
    result.answer.overview.insert(result.answer.overview.begin(), line);
    for (auto& finding : result.findings) {
        if (!result.answer.pick) finding.evidence.insert(finding.evidence.begin(), line);
    }
    return result;
}

Finding ruled_out_by(const Picker& pick_for, const Kinds& others, Kinds served) {
    const auto for_most = pick_for(served);
    Finding finding{.summary = msg("no one build serves every node: {nodes} cannot share one with the rest",
                                   {{"nodes", range_of(others)}}),
                    .fix = for_most.answer.pick.value_or(Fix{})};
    const auto on = [](const std::string& nodes, const Message& text) {
        return msg("on {nodes}: {text}", {{"nodes", nodes}, {"text", text}});
    };
    finding.fix->summary = on(range_of(served), finding.fix->summary);
    for (const auto* kind : others) {
        served.push_back(kind);
        const auto [cause, reason] = objection_in(pick_for(served), finding.fix->install);
        served.pop_back();
        if (finding.cause.empty()) finding.cause = cause;
        finding.explanation.push_back(reason);
        const auto alone = pick_for({kind});
        finding.fix->remarks.push_back(
            on(kind->group.range, alone.answer.pick ? alone.answer.pick->summary : alone.findings.at(0).summary));
    }
    return finding;
}

/// The largest kinds come first, so that it is the few that are said to stand in the way.
remedy::Pick pick_or_obstacle(const Picker& pick_for, const Kinds& kinds) {
    if (auto all = pick_for(kinds); all.answer.pick) return all;
    Kinds served;
    Kinds others;
    for (const auto* kind : kinds) {
        served.push_back(kind);
        if (pick_for(served).answer.pick) continue;
        served.pop_back();
        others.push_back(kind);
    }
    if (!served.empty()) return {.findings = {ruled_out_by(pick_for, others, served)}};
    remedy::Pick none;
    for (const auto* kind : kinds) append(none.findings, pick_for({kind}).findings);
    return none;
}

}  // namespace

remedy::Requests requests_in(const std::vector<std::string>& words, const Terms& terms) {
    if (words.empty()) throw InputError(msg("name what to install: cuwhy pick torch"));
    remedy::Requests requests;
    for (const auto& word : words) requests.push_back(remedy::Request::parse(word, terms.catalog()));
    return requests;
}

Report pick(const remedy::Requests& requests, const Terms& terms, const Facts& machine) {
    Facts facts = place_to_install(terms.supposed(), machine);
    auto [answer, findings] = remedy::pick(requests, {facts, terms.catalog()}, terms.preferences());
    return {terms.without_ignored(std::move(findings)), std::move(facts), std::move(answer)};
}

std::string demands_of(const Facts& node) {
    return join({compare::fingerprint(node), node.system.glibc.value_or().text(), environment_of(node)}, "\n");
}

Report pick_for_fleet(const remedy::Requests& requests, const Terms& terms, Fleet fleet) {
    if (fleet.kinds.size() == 1 && fleet.kinds.front().group.nodes.size() <= 1 && fleet.silent.empty())
        return pick(requests, terms, fleet.kinds.front().facts);
    Kinds kinds;
    Kinds without_gpu;
    for (auto& kind : fleet.kinds) {
        kind.facts = place_to_install(terms.supposed(), kind.facts);
        const bool has_gpu =
            std::ranges::any_of(kind.facts.gpus.value_or(), [](const Gpu& gpu) { return bool(gpu.capability); });
        (has_gpu ? kinds : without_gpu).push_back(&kind);
        if (has_gpu) show_every_gpu(kind.facts);
        kind.group.range = compare::host_range(kind.group.nodes);
    }
    if (kinds.empty())
        throw InputError(msg("the GPU is not known here. Name it, for example: cuwhy pick torch --gpu 4090"));
    std::ranges::sort(kinds, {}, [](const compare::KindOfNode* kind) {
        return std::pair(-std::ssize(kind->group.nodes), std::string_view(kind->group.range));
    });
    auto result = pick_or_obstacle([&](const Kinds& some) { return shared_pick(requests, terms, some); }, kinds);
    append(result.findings, findings_on(fleet.silent));
    if (!without_gpu.empty())
        result.findings.push_back({.cause = "no-gpu",
                                   .severity = Severity::note,
                                   .summary = msg("left out, since they show no GPU that cuwhy knows: {nodes}",
                                                  {{"nodes", range_of(without_gpu)}})});
    diagnose::sort_findings(result.findings, terms.catalog());
    return {terms.without_ignored(std::move(result.findings)), std::nullopt, std::move(result.answer)};
}

}  // namespace cuwhy::engine
