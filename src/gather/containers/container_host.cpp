#include "gather/containers/container_host.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/containers/cdi.h"
#include "gather/containers/documents.h"
#include "gather/containers/engines.h"
#include "model/toml.h"

namespace cuwhy::gather {
namespace {

/// Of the system under `root`.
std::vector<std::string> libraries_named(const Host& host, const std::string& root, std::string_view prefix) {
    std::vector<std::string> files;
    for (const auto* folder :
         {"usr/lib/x86_64-linux-gnu", "usr/lib/aarch64-linux-gnu", "usr/lib64", "usr/lib", "lib64", "lib"})
        append(files, host.entries(path::join(root, folder), prefix));
    return files;
}

ContainerToolkitSettings toolkit_settings(const Host& host, const toml::table& config) {
    const auto cli = config["nvidia-container-cli"];
    const auto mode = config["nvidia-container-runtime"]["mode"].value_or(std::string());
    ContainerToolkitSettings settings{.no_cgroups = cli["no-cgroups"].value_or(false)};
    if (includes(std::array{"legacy", "csv", "cdi", "jit-cdi"}, mode)) settings.mode = mode;
    const auto root = cli["root"].value_or(std::string());
    if (!trim(root, "/").empty() && !host.list(root).is_unknown() &&
        libraries_named(host, root, "libnvidia-ml.so").empty())
        settings.empty_driver_root = root;
    return settings;
}

/// Its library has the toolkit's version in its name, whatever installed it.
Fact<Version> version_by_library(const Host& host) {
    constexpr std::string_view kLibrary = "libnvidia-container.so.";
    const auto files = libraries_named(host, "/", kLibrary);
    Fact<Version> newest;
    for (const auto& file : files) {
        const auto version = Version::parse_leading(after(file, kLibrary));
        if (version && version->size() > 2 && (!newest || *version > *newest)) newest = {*version, file};
    }
    return newest;
}

ContainerToolkit read_container_toolkit(const Host& host, const SystemPackages& packages) {
    const std::string file = "/etc/nvidia-container-runtime/config.toml";
    const auto ctk = find_system_program(host, "nvidia-ctk");
    const auto hook = find_system_program(host, "nvidia-container-runtime-hook");
    const auto has_hook_file = [&](const char* folder) { return !host.entries(folder, "oci-nvidia-hook").empty(); };
    ContainerToolkit toolkit{
        .has_ctk = !ctk.empty(),
        .has_hook = !hook.empty(),
        .has_podman_hook =
            has_hook_file("/usr/share/containers/oci/hooks.d") || has_hook_file("/etc/containers/oci/hooks.d"),
        .version = packages.version_of(ctk.empty() ? hook : ctk,
                                       {"nvidia-container-toolkit", "nvidia-container-toolkit-base"}),
        .settings = read_document(
            host, file, [&](const std::string& text) { return toolkit_settings(host, parse_toml(file, text)); })};
    if (toolkit.has_hook) toolkit.version.fill_from(version_by_library(host));
    return toolkit;
}

/// Gives its reason to what is not known of an engine and would decide the answer.
ContainerEngine with_reasons(ContainerEngine engine, const ContainerHost& host) {
    using Form = ContainerEngine::Form;
    if (engine.form == Form::elsewhere || engine.form == Form::desktop) {
        engine.settings = Fact<EngineSettings>::unknown(
            trouble_with(engine.program, msg("its engine's settings are not on this machine")));
        return engine;
    }
    const auto is_new = [](const CdiSpec& spec) { return spec.content && spec.content->schema >= Version{0, 7}; };
    const bool lives_by_specs = engine.kind == ContainerEngine::Kind::podman ||
                                (engine.kind == ContainerEngine::Kind::docker && !host.toolkit.has_hook);
    if (!engine.version && lives_by_specs && std::ranges::any_of(host.specs.value_or(), is_new))
        engine.version = Fact<Version>::unknown(
            trouble_with(engine.program, msg("its version is not known, and an old one cannot read the CDI spec")));
    return engine;
}

}  // namespace

ContainerHost read_container_host(const Host& host) {
    const SystemPackages packages(host);
    const auto is_on = [&](const char* file) { return host.text_of(file).starts_with('1'); };
    ContainerHost found{.toolkit = read_container_toolkit(host, packages),
                        .specs = read_cdi_specs(host),
                        .has_cgroup_v2 = host.exists("/sys/fs/cgroup/cgroup.controllers"),
                        .selinux_bars_devices = is_on("/sys/fs/selinux/enforce") &&
                                                !is_on("/sys/fs/selinux/booleans/container_use_devices"),
                        .clashing_apt_lists = clashing_apt_lists(host)};
    const auto docker = read_docker(host, packages);
    for (const auto& engine : {docker, read_podman(host, packages), read_containerd(host, packages, docker.has_value()),
                               read_apptainer(host, packages)}) {
        if (engine) found.engines.push_back(with_reasons(*engine, found));
    }
    return found;
}

}  // namespace cuwhy::gather
