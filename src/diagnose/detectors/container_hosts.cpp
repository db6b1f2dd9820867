#include "base/path.h"
#include "base/text.h"
#include "diagnose/container_overview.h"
#include "diagnose/container_ways.h"
#include "diagnose/detector.h"

/// Why the host of a container would not hand it the GPU.
namespace cuwhy::diagnose {
namespace {

Lead lead_of_way(const ContainerWay& way, const ContainerHost& host, const System& system) {
    auto like = system.related_distributions;
    like.push_back(system.distribution.value_or());
    Values values{{"obstacle", std::string(way.obstacle)},
                  {"like", like},
                  {"container_toolkit", container_toolkit_evidence(host.toolkit)},
                  {"has_ctk", host.toolkit.has_ctk},
                  {"mode", host.toolkit.settings.value_or().mode},
                  {"driver_root", host.toolkit.settings.value_or().empty_driver_root}};
    if (way.spec != nullptr) values["spec"] = way.spec->file;
    if (way.rival != nullptr) values["rival_spec"] = way.rival->file;
    if (way.spec != nullptr && way.spec->content) {
        std::vector<Evidence> missing;
        for (const auto& file : way.spec->content->missing)
            missing.push_back({msg("Missing"), verbatim(file), way.spec->file});
        values["missing"] = missing;
        values["schema"] = way.spec->content->schema;
    }
    return {std::move(values)};
}

Lead lead_of_engine(const ContainerEngine& engine, const ContainerWay& way, const ContainerHost& host,
                    const System& system) {
    auto lead = lead_of_way(way, host, system);
    lead.values["engine"] = {json_names(engine.kind).at(static_cast<size_t>(engine.kind)), {engine_evidence(engine)}};
    lead.values["engine_name"] = engine_name(engine);
    lead.values["engine_program"] = path::filename(engine.program);
    lead.values["settings_file"] = engine.settings.source();
    lead.values["rootless"] = engine.form == ContainerEngine::Form::rootless;
    lead.values["needs_old_schema"] = way.kind == ContainerWay::Kind::cdi && needs_old_schema(engine, host);
    return lead;
}

/// What does not stop every container, but is worth knowing before it does.
std::string_view risk_in(const ContainerEngine& engine, const ContainerWay& way, const Facts& facts,
                         const ContainerHost& host) {
    if (is_barred_by_selinux(engine, host)) return "selinux";
    const auto& settings = engine.settings.value_or();
    const bool calls_the_hook = engine.kind == ContainerEngine::Kind::docker &&
                                engine.form == ContainerEngine::Form::plain && way.kind == ContainerWay::Kind::hook &&
                                way.spec == nullptr &&
                                !(settings.nvidia_is_default && host.toolkit.version.value_or() >= Version{1, 18});
    const bool has_systemd =
        !engine.settings.is_unknown() && settings.uses_systemd_cgroups.value_or(host.has_cgroup_v2);
    return calls_the_hook && has_systemd && !facts.system.os.is(Os::wsl) ? "systemd-reload" : "";
}

/// For each engine, what stops its best way, or else a way that was set up beside it.
Leads faults_of_host(const Facts& facts, const ContainerHost& host) {
    if (host.engines.empty()) {
        const auto way = way_by_specs(host);
        return way.is_open() || !way.is_set_up ? Leads{} : Leads{lead_of_way(way, host, facts.system)};
    }
    const bool one_works = std::ranges::any_of(host.engines, [&](const ContainerEngine& engine) {
        const auto ways = ways_of(engine, facts, host);
        return engine.form != ContainerEngine::Form::elsewhere && best_way(ways).is_open();
    });
    Leads leads;
    for (const auto& engine : host.engines) {
        const auto ways = ways_of(engine, facts, host);
        const auto& best = best_way(ways);
        const auto broken =
            std::ranges::find_if(ways, [](const ContainerWay& way) { return !way.is_open() && way.is_set_up; });
        auto way = best.is_open() && broken != ways.end() ? *broken : best;
        if (way.is_open()) way.obstacle = risk_in(engine, way, facts, host);
        if (way.is_open()) continue;
        auto& values = leads.emplace_back(lead_of_engine(engine, way, host, facts.system)).values;
        values["has_other_way"] = best.is_open() && !best.is_in_doubt;
        values["may_have_other_way"] = best.is_open();
        values["is_unused"] = one_works && !way.is_set_up;
    }
    return leads;
}

/// How the container that failed had asked for the GPU.
ContainerWay::Kind way_asked(const Situation& situation) {
    const auto shows = [&](std::string_view value) {
        return std::ranges::any_of(situation.symptoms, [&](const Symptom& one) { return !one.value(value).empty(); });
    };
    const auto says = [&](std::string_view word) {
        return std::ranges::any_of(situation.symptoms, [&](const Symptom& one) { return contains(one.text, word); });
    };
    if (shows("stale_file") || says("nvidia.com/") || shows("cdi_driver")) return ContainerWay::Kind::cdi;
    return shows("runtime") || says("--runtime") ? ContainerWay::Kind::runtime : ContainerWay::Kind::hook;
}

bool may_have_printed(const ContainerEngine& engine, const Situation& situation) {
    using Kind = ContainerEngine::Kind;
    if (situation.saw("podman") != nullptr) return engine.kind == Kind::podman;
    if (situation.saw("kubernetes-host") != nullptr) return engine.kind == Kind::containerd;
    return situation.saw("in-container") == nullptr || engine.kind != Kind::podman;
}

/// A container has failed, so only the way that it took is of interest.
Leads fault_behind_failure(const Situation& situation, const ContainerHost& host) {
    const auto asked = way_asked(situation);
    for (const auto& engine : host.engines) {
        if (!may_have_printed(engine, situation)) continue;
        const auto ways = ways_of(engine, situation.facts, host);
        const auto taken = std::ranges::find(ways, asked, &ContainerWay::kind);
        auto way = taken == ways.end() ? ways.front() : *taken;
        if (way.is_open() && situation.saw("no-permission") != nullptr && is_barred_by_selinux(engine, host))
            way.obstacle = "selinux";
        // Docker looks for the hook only as it starts.
        const Symptom* refusal = situation.saw("container-toolkit");
        if (way.is_open() && way.kind == ContainerWay::Kind::hook && refusal != nullptr &&
            contains(refusal->text, "select device driver"))
            way.obstacle = "not-restarted";
        if (!way.is_open()) return {lead_of_engine(engine, way, host, situation.facts.system)};
    }
    return {};
}

Leads container_host_faults(const Situation& situation) {
    const auto& host = situation.facts.container_host;
    if (!host) return {};
    return situation.symptoms.empty() ? faults_of_host(situation.facts, *host) : fault_behind_failure(situation, *host);
}

Leads clashing_apt_lists(const Situation& situation) {
    const auto& host = situation.facts.container_host;
    if (!host || host->clashing_apt_lists.size() != 2) return {};
    return {Lead{{{"old_list", host->clashing_apt_lists.front()},
                  {"new_list", host->clashing_apt_lists.back()},
                  {"has_ctk", host->toolkit.has_ctk}}}};
}

}  // namespace

std::vector<Detector> container_host_detectors() {
    return {
        {"container-host",
         "obstacle like container_toolkit has_ctk mode driver_root spec rival_spec missing schema engine engine_name "
         "engine_program settings_file rootless needs_old_schema has_other_way may_have_other_way is_unused",
         container_host_faults},
        {"clashing-apt-lists", "old_list new_list has_ctk", clashing_apt_lists}};
}

}  // namespace cuwhy::diagnose
