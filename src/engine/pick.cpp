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

remedy::Pick shared_pick(const remedy::Order& order, const Terms& terms, const Kinds& kinds) {
    std::vector<remedy::Node> nodes;
    for (const auto* kind : kinds) nodes.push_back({kind->group.range, &kind->facts});
    const Facts common = kinds.size() == 1 ? kinds.front()->facts : common_ground(kinds);
    auto result = remedy::pick(order, {common, terms.catalog()}, terms.preferences(),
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

/// One letter is wrong, missing or too many, or two have changed places. Many real packages are two letters apart.
bool is_slip_for(std::string_view typed, std::string_view name) {
    while (!typed.empty() && !name.empty() && (typed.front() == name.front() || typed.back() == name.back())) {
        const size_t start = typed.front() == name.front() ? 1 : 0;
        typed = typed.substr(start, typed.size() - 1);
        name = name.substr(start, name.size() - 1);
    }
    return std::max(typed.size(), name.size()) <= 1 || (typed.size() == 2 && std::ranges::is_permutation(typed, name));
}

/// A version, a GPU, a variant or a file, which an installer would look for as a stranger's package.
bool is_no_package(std::string_view word, const std::string& name) {
    constexpr std::array kFileEndings{".txt", ".whl", ".toml", ".gz", ".zip", ".py", ".yml", ".yaml"};
    constexpr std::array kWordsOfTheTrade{"cuda", "cudnn", "gpu", "driver", "nvidia", "python"};
    return std::ranges::none_of(name, is_letter) || catalog::variant_name(name) || includes(kWordsOfTheTrade, name) ||
           std::ranges::any_of(kFileEndings, [&](const char* ending) { return word.ends_with(ending); });
}

void add_word(std::string_view word, const catalog::Catalog& catalog, remedy::Order& order) {
    const auto required = catalog::RequiredPackage::parse(word);
    if (!required || is_no_package(word, required->name) || remedy::Request::of(*required, catalog)) {
        const auto& request = order.requests.emplace_back(remedy::Request::parse(word, catalog));
        // An extra that does not choose the CUDA, as in `tool[all]`, is the installer's business.
        if (required && !required->extra.empty() && !request.is_torchs() && !contains(required->extra, "cu") &&
            std::ranges::all_of(catalog.builds_of(request.package->name), &std::string::empty, &catalog::Build::extra))
            order.unknown.push_back(catalog::RequiredPackage{required->name, required->extra}.text());
        return;
    }
    const auto* file = catalog.package(required->name);
    for (const auto& known : file == nullptr ? remedy::known_packages(catalog) : std::vector<std::string>{}) {
        if (is_slip_for(required->name, known))
            throw InputError(msg("unknown package \"{name}\". Did you mean {other}? If not, install it afterwards.",
                                 {{"name", required->name}, {"other", known}}));
    }
    if (const auto engine = file == nullptr ? std::nullopt : remedy::Request::of({file->runs_on}, catalog))
        order.requests.push_back(*engine);
    add_once(order.unknown, required->text());
}

}  // namespace

remedy::Order requests_in(const std::vector<std::string>& words, const Terms& terms) {
    if (words.empty()) throw InputError(msg("name what to install: cuwhy pick torch"));
    remedy::Order order;
    for (const auto& word : words) add_word(trim(word), terms.catalog(), order);
    // There is nothing to choose, and this says which packages there are.
    if (order.requests.empty()) order.requests.push_back(remedy::Request::parse(words.front(), terms.catalog()));
    return order;
}

Report pick(const remedy::Order& order, const Terms& terms, const Facts& machine) {
    Facts facts = place_to_install(terms.supposed(), machine);
    auto [answer, findings] = remedy::pick(order, {facts, terms.catalog()}, terms.preferences());
    return {terms.without_ignored(std::move(findings)), std::move(facts), std::move(answer)};
}

std::string demands_of(const Facts& node) {
    return join({compare::fingerprint(node), node.system.glibc.value_or().text(), environment_of(node)}, "\n");
}

Report pick_for_fleet(const remedy::Order& order, const Terms& terms, Fleet fleet) {
    if (fleet.kinds.size() == 1 && fleet.kinds.front().group.nodes.size() <= 1 && fleet.silent.empty())
        return pick(order, terms, fleet.kinds.front().facts);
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
    auto result = pick_or_obstacle([&](const Kinds& some) { return shared_pick(order, terms, some); }, kinds);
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
