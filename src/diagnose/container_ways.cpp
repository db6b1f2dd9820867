#include "diagnose/container_ways.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::diagnose {
namespace {

using Engine = ContainerEngine::Kind;
using EngineForm = ContainerEngine::Form;
using Way = ContainerWay::Kind;

bool is_older(const Fact<Version>& version, const Version& than) { return version && *version < than; }
bool is_at_least(const Fact<Version>& version, const Version& least) { return version && *version >= least; }

bool has_new_schema(const CdiSpec& spec) { return spec.content && spec.content->schema >= Version{0, 7}; }

Version first_with_new_schema(Engine engine) {
    if (engine == Engine::containerd) return {1, 7, 16};
    return engine == Engine::docker ? Version{26, 1} : Version{5, 1};
}

/// Nothing where its version would decide, and is not known.
std::optional<bool> has_cdi(const ContainerEngine& engine) {
    const auto chosen = engine.settings.value_or().uses_cdi;
    if (engine.kind == Engine::podman) return !is_older(engine.version, {4, 1});
    if (engine.kind == Engine::docker && is_older(engine.version, {25})) return false;
    if (chosen || !engine.version || engine.settings.is_unknown()) return chosen;
    return *engine.version >= (engine.kind == Engine::docker ? Version{28, 2} : Version{2});
}

ContainerWay cdi_way(const ContainerEngine& engine, const ContainerHost& host) {
    auto way = way_by_specs(host, !is_older(engine.version, first_with_new_schema(engine.kind)));
    const bool runs_as_root = engine.kind != Engine::podman && engine.form != EngineForm::rootless;
    if ((way.obstacle == "spec-closed" && runs_as_root) || engine.settings.value_or().has_own_spec_folders)
        way = {.kind = Way::cdi, .is_in_doubt = true};
    const auto is_on = has_cdi(engine);
    if (is_on == false) {
        const bool is_too_old = engine.kind == Engine::podman || is_older(engine.version, {25});
        return {.kind = Way::cdi,
                .obstacle = is_too_old ? "engine-lacks-cdi" : "cdi-off",
                // The toolkit writes a spec unasked, so one shows a wish for CDI only where the hook is missing.
                .is_set_up = engine.kind == Engine::podman || (way.is_open() && !is_too_old && !host.toolkit.has_hook),
                .spec = way.spec};
    }
    way.is_in_doubt =
        way.is_in_doubt || !is_on || (way.spec != nullptr && has_new_schema(*way.spec) && !engine.version);
    return way;
}

/// What stops nvidia-container-cli, which the hook calls.
std::string_view obstacle_to_cli(const ContainerEngine& engine, const Facts& facts, const ContainerHost& host) {
    const auto& settings = host.toolkit.settings;
    if (host.has_cgroup_v2 && is_older(host.toolkit.version, {1, 8}) && !settings.value_or().no_cgroups)
        return "toolkit-before-cgroup-v2";
    if (settings.is_unknown() || engine.kind == Engine::podman) return "";
    if (engine.form == EngineForm::rootless) return settings.value_or().no_cgroups ? "" : "rootless-with-cgroups";
    // Inside LXC the rules for devices are the outer host's, and WSL has no such devices.
    const bool needs_rules = !facts.system.container && !facts.system.os.is(Os::wsl);
    return needs_rules && settings.value_or().no_cgroups ? "rootful-without-cgroups" : "";
}

std::string_view obstacle_to_toolkit(const Facts& facts, const ContainerToolkit& toolkit) {
    if (!toolkit.settings.value_or().empty_driver_root.empty()) return "driver-root";
    const bool misses_a_file = facts.system.os.is(Os::wsl) && is_at_least(facts.driver.version, {555}) &&
                               is_older(toolkit.version, {1, 14, 4});
    return misses_a_file ? "toolkit-before-driver" : "";
}

ContainerWay hook_way(const ContainerEngine& engine, const Facts& facts, const ContainerHost& host) {
    const auto& mode = host.toolkit.settings.value_or().mode;
    if (!host.toolkit.has_hook) return {.obstacle = "no-hook", .is_set_up = false};
    if (facts.system.jetson && mode != "legacy") return {.obstacle = "not-legacy", .is_set_up = false};
    if (mode != "auto" && mode != "legacy") return {.obstacle = "not-legacy"};
    const auto obstacle = obstacle_to_toolkit(facts, host.toolkit);
    return {.obstacle = obstacle.empty() ? obstacle_to_cli(engine, facts, host) : obstacle,
            .is_in_doubt = host.toolkit.settings.is_unknown()};
}

ContainerWay runtime_way(const ContainerEngine& engine, const Facts& facts, const ContainerHost& host) {
    const auto& settings = engine.settings.value_or();
    const auto& mode = host.toolkit.settings.value_or().mode;
    ContainerWay way{.is_in_doubt = engine.settings.is_unknown() || host.toolkit.settings.is_unknown()};
    const bool may_be_legacy = mode == "auto" && !facts.system.jetson && !is_at_least(host.toolkit.version, {1, 18});
    if (!settings.has_nvidia_runtime) {
        if (!engine.settings.is_unknown()) way = {.obstacle = "no-runtime", .is_set_up = false};
    } else if (settings.lacks_runtime_program) {
        way.obstacle = "no-runtime-program";
    } else if (mode == "cdi") {
        way = way_by_specs(host);
        way.is_set_up = true;
    } else {
        way.obstacle = obstacle_to_toolkit(facts, host.toolkit);
        if (way.is_open() && (mode == "legacy" || may_be_legacy)) way.obstacle = obstacle_to_cli(engine, facts, host);
    }
    way.kind = Way::runtime;
    return way;
}

std::vector<ContainerWay> docker_ways(const ContainerEngine& docker, const Facts& facts, const ContainerHost& host) {
    const auto& settings = docker.settings.value_or();
    if (docker.form == EngineForm::desktop)
        return {
            {.kind = Way::own, .obstacle = facts.system.os.is(Os::gnu_linux) ? "desktop" : "", .is_in_doubt = true}};
    // Newer snaps bring a toolkit of their own, and then enter its runtime.
    if (docker.form == EngineForm::snap) {
        const bool may_work = settings.has_nvidia_runtime || docker.settings.is_unknown();
        return {{.kind = Way::runtime, .obstacle = may_work ? "" : "snap", .is_in_doubt = true}};
    }
    auto gpus = hook_way(docker, facts, host);
    const auto runtime = runtime_way(docker, facts, host);
    const auto cdi = cdi_way(docker, host);
    // `--gpus` goes through the default runtime, and in a new Docker by a spec where there is one.
    if (settings.nvidia_is_default && settings.has_nvidia_runtime && host.toolkit.has_hook) gpus = runtime;
    if (is_at_least(docker.version, {29, 2}) && has_cdi(docker) == true && cdi.spec != nullptr && cdi.spec->content)
        gpus = cdi;
    gpus.kind = Way::hook;
    // No container starts without its default runtime.
    if (settings.nvidia_is_default && settings.lacks_runtime_program) return {runtime};
    if (gpus.obstacle == "not-legacy" && runtime.obstacle == "no-runtime") return {runtime, cdi, gpus};
    return {gpus, runtime, cdi};
}

std::vector<ContainerWay> containerd_ways(const ContainerEngine& engine, const Facts& facts,
                                          const ContainerHost& host) {
    const auto runtime = runtime_way(engine, facts, host);
    if (engine.program.ends_with("/nerdctl")) return {hook_way(engine, facts, host), cdi_way(engine, host)};
    if (runtime.obstacle != "no-runtime") return {runtime};
    // Whether the cluster's device plugin asks by CDI is not to be seen on a node.
    auto cdi = cdi_way(engine, host);
    cdi.is_in_doubt = true;
    cdi.is_set_up = false;
    return {runtime, cdi};
}

std::string_view obstacle_in(const CdiDevices& devices) {
    const auto all_start_with = [&](std::initializer_list<std::string_view> starts) {
        return std::ranges::all_of(devices.missing, [&](const std::string& file) {
            return std::ranges::any_of(starts, [&](std::string_view start) { return file.starts_with(start); });
        });
    };
    if (devices.missing.empty()) return "";
    // These come and go while the spec stays right.
    if (all_start_with({"/dev/nvidia-uvm", "/dev/nvidia-modeset"})) return "nodes-not-made";
    return all_start_with({"/run/nvidia-persistenced/", "/var/run/nvidia-persistenced/"}) ? "daemon-down"
                                                                                          : "spec-stale";
}

Command pod_command(const ContainerEngine& engine) {
    std::vector<std::string> line{"kubectl",
                                  "run",
                                  "gpu-test",
                                  "--rm",
                                  "-it",
                                  "--restart=Never",
                                  "--image=ubuntu",
                                  "--env=NVIDIA_VISIBLE_DEVICES=all"};
    const auto& settings = engine.settings.value_or();
    // The cure for a missing runtime makes it the default, but these two enter it by themselves.
    const bool will_have_it =
        settings.has_nvidia_runtime || engine.program.ends_with("/k3s") || engine.program.ends_with("/rke2");
    if (will_have_it && !settings.nvidia_is_default)
        line.emplace_back(R"(--overrides={"spec":{"runtimeClassName":"nvidia"}})");
    append(line, {"--", "nvidia-smi"});
    return Command::of(std::move(line));
}

}  // namespace

ContainerWay way_by_specs(const ContainerHost& host, bool reads_new_schema) {
    ContainerWay way{.kind = Way::cdi};
    const CdiSpec* unread = nullptr;
    const CdiSpec* too_new = nullptr;
    for (const auto& spec : host.specs.value_or()) {
        if (!spec.content || (has_new_schema(spec) && !reads_new_schema)) {
            (spec.content ? too_new : unread) = &spec;
            continue;
        }
        const bool is_a_twin = way.spec != nullptr && way.spec->content->device == spec.content->device;
        if (is_a_twin && path::parent(way.spec->file) == path::parent(spec.file))
            return {.kind = Way::cdi, .obstacle = "specs-conflict", .spec = way.spec, .rival = &spec};
        if (way.spec == nullptr || is_a_twin || spec.content->device == "all") way.spec = &spec;
    }
    way.is_in_doubt = unread != nullptr || host.specs.is_unknown();
    // One that could not be read may take the place of those before it.
    if (way.spec != nullptr && (unread == nullptr || unread < way.spec)) way.obstacle = obstacle_in(*way.spec->content);
    if (way.spec != nullptr) return way;
    if (unread != nullptr && unread->is_closed) return {.kind = Way::cdi, .obstacle = "spec-closed", .spec = unread};
    if (way.is_in_doubt) return way;
    return {.kind = Way::cdi,
            .obstacle = too_new == nullptr ? "no-spec" : "spec-too-new",
            .is_set_up = too_new != nullptr,
            .spec = too_new};
}

std::vector<ContainerWay> ways_of(const ContainerEngine& engine, const Facts& facts, const ContainerHost& host) {
    if (engine.form == EngineForm::elsewhere) return {{.kind = Way::own, .is_in_doubt = true}};
    switch (engine.kind) {
        case Engine::docker: return docker_ways(engine, facts, host);
        case Engine::containerd: return containerd_ways(engine, facts, host);
        case Engine::podman:
            if (!host.toolkit.has_podman_hook) return {cdi_way(engine, host)};
            return {cdi_way(engine, host), hook_way(engine, facts, host)};
        default: return {{.kind = Way::own}};
    }
}

const ContainerWay& best_way(const std::vector<ContainerWay>& ways) {
    return *std::ranges::min_element(ways, {}, [](const ContainerWay& way) {
        return std::tuple(!way.is_open(),
                          way.is_open() ? way.is_in_doubt : !way.is_set_up || way.obstacle == "not-legacy");
    });
}

bool needs_old_schema(const ContainerEngine& engine, const ContainerHost& host) {
    return is_older(engine.version, first_with_new_schema(engine.kind)) &&
           (!host.toolkit.has_ctk || is_at_least(host.toolkit.version, {1, 19}));
}

bool is_barred_by_selinux(const ContainerEngine& engine, const ContainerHost& host) {
    return host.selinux_bars_devices && (engine.kind == Engine::podman || engine.settings.value_or().uses_selinux);
}

Command start_command(const ContainerEngine& engine, const ContainerWay& way, const ContainerHost& host) {
    const auto program = path::filename(engine.program);
    const auto device = way.spec != nullptr && way.spec->content ? way.spec->content->device : "all";
    if (engine.kind == Engine::apptainer) return Command::of({program, "exec", "--nv", "IMAGE", "nvidia-smi"});
    if (engine.kind == Engine::containerd && program != "nerdctl") return pod_command(engine);
    std::vector<std::string> line{engine.kind == Engine::docker ? "docker" : program, "run", "--rm"};
    if (way.kind == Way::runtime) line.emplace_back("--runtime=nvidia");
    if (way.kind == Way::cdi) {
        append(line, {"--device", "nvidia.com/gpu=" + device});
    } else if (way.kind == Way::runtime || engine.kind == Engine::podman) {
        append(line, {"-e", "NVIDIA_VISIBLE_DEVICES=all"});
    } else {
        append(line, {"--gpus", "all"});
    }
    if (is_barred_by_selinux(engine, host)) line.emplace_back("--security-opt=label=disable");
    append(line, {"ubuntu", "nvidia-smi"});
    return Command::of(std::move(line));
}

std::string engine_name(const ContainerEngine& engine) {
    constexpr std::array kProducts{"Docker", "Podman", "containerd", "Apptainer"};
    constexpr std::array kForms{"", " (rootless)", " (snap)", " Desktop", ""};
    return kProducts.at(static_cast<size_t>(engine.kind)) + (engine.version ? " " + engine.version->text() : "") +
           kForms.at(static_cast<size_t>(engine.form));
}

}  // namespace cuwhy::diagnose
