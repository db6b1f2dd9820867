#include "gather/containers/engines.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/containers/documents.h"
#include "model/toml.h"

namespace cuwhy::gather {
namespace {

using Kind = ContainerEngine::Kind;

void add_runtimes(const Host& host, const toml::table& config, EngineSettings& settings) {
    // The plugin's name in each version of the file.
    for (const auto* name : {"cri", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"}) {
        const auto plugin = config["plugins"][name];
        if (const auto cdi = plugin["enable_cdi"].value<bool>()) settings.uses_cdi = cdi;
        if (const auto chosen = plugin["containerd"]["default_runtime_name"].value<std::string>())
            settings.nvidia_is_default = *chosen == "nvidia";
        const auto runtime = plugin["containerd"]["runtimes"]["nvidia"];
        if (!runtime) continue;
        const auto program = runtime["options"]["BinaryName"].value_or(std::string());
        settings.has_nvidia_runtime = true;
        settings.lacks_runtime_program = !program.empty() && find_system_program(host, program).empty();
    }
}

/// A drop-in counts only where the main file imports it. An import names one file, or has a `*` in its last part.
std::vector<std::string> imported_files(const Host& host, const std::string& file, const toml::table& config) {
    constexpr size_t kMostImports = 64;
    std::vector<std::string> files;
    const auto* imports = config["imports"].as_array();
    for (size_t index = 0; imports != nullptr && index < std::min(imports->size(), kMostImports); ++index) {
        const auto pattern = path::join(path::parent(file), (*imports)[index].value_or(std::string()));
        const auto name = path::filename(pattern);
        for (auto& entry : host.entries(path::parent(pattern), before(name, "*"))) {
            const bool fits = contains(name, "*") ? entry.ends_with(after(name, "*")) : entry == pattern;
            if (fits && files.size() < kMostImports) files.push_back(std::move(entry));
        }
    }
    return files;
}

Fact<EngineSettings> containerd_settings(const Host& host, const std::string& main_file) {
    const auto parsed = [&](const std::string& file) {
        return read_document(host, file, [&](const std::string& text) { return parse_toml(file, text); });
    };
    const auto main = parsed(main_file);
    if (main.is_unknown()) return Fact<EngineSettings>::unknown(main.why());
    // With no file, its own defaults import this folder.
    const auto imports = main ? imported_files(host, main_file, *main) : host.entries("/etc/containerd/conf.d");
    if (!main && imports.empty()) return Fact<EngineSettings>::absent();
    EngineSettings settings;
    add_runtimes(host, main.value_or(), settings);
    for (const auto& file : imports) {
        const auto drop_in = parsed(file);
        if (drop_in.is_unknown()) return Fact<EngineSettings>::unknown(drop_in.why());
        add_runtimes(host, drop_in.value_or(), settings);
    }
    return {settings, main_file};
}

}  // namespace

std::string find_system_program(const Host& host, std::string_view name) {
    if (const auto found = host.programs(name); !found.empty()) return found.front();
    for (const auto* folder : {"/usr/local/bin", "/usr/bin", "/usr/local/sbin", "/usr/sbin"}) {
        // What this user may not see, a service may.
        if (auto file = path::join(folder, name); !host.is_windows() && !host.kind(file).is_absent()) return file;
    }
    return "";
}

std::optional<ContainerEngine> read_podman(const Host& host, const SystemPackages& packages) {
    const auto program = find_system_program(host, "podman");
    if (program.empty()) return std::nullopt;
    ContainerEngine podman{
        .kind = Kind::podman, .program = program, .version = packages.version_of(program, {"podman"})};
    if (host.is_windows() || host.variable("CONTAINER_HOST")) podman.form = ContainerEngine::Form::elsewhere;
    for (const auto& folder : {std::string("/etc"), path::join(host.home(), ".config")}) {
        const auto file = path::join(folder, "containers/containers.conf");
        auto settings = read_document(host, file, [&](const std::string& text) {
            return EngineSettings{.has_own_spec_folders = parse_toml(file, text)["engine"]["cdi_spec_dirs"].is_array()};
        });
        if (settings.is_unknown() || settings.value_or().has_own_spec_folders) podman.settings = std::move(settings);
    }
    return podman;
}

std::optional<ContainerEngine> read_containerd(const Host& host, const SystemPackages& packages, bool has_docker) {
    // These bring their own containerd, and write its file as they start.
    for (const std::string name : {"k3s", "rke2"}) {
        if (auto program = find_system_program(host, name); !program.empty())
            return ContainerEngine{.kind = Kind::containerd,
                                   .program = std::move(program),
                                   .settings = containerd_settings(
                                       host, "/var/lib/rancher/" + name + "/agent/etc/containerd/config.toml")};
    }
    const auto daemon = find_system_program(host, "containerd");
    const auto kubelet = find_system_program(host, "kubelet");
    const auto client = kubelet.empty() ? find_system_program(host, "nerdctl") : kubelet;
    if (daemon.empty() || (has_docker && client.empty())) return std::nullopt;
    // GKE's device plugin hands the driver in by itself.
    const bool needs_no_runtime = host.exists("/home/kubernetes/bin/nvidia");
    return ContainerEngine{.kind = Kind::containerd,
                           .form = needs_no_runtime ? ContainerEngine::Form::elsewhere : ContainerEngine::Form::plain,
                           .program = client.empty() ? daemon : client,
                           .version = packages.version_of(daemon, {"containerd.io", "containerd"}),
                           .settings = containerd_settings(host, "/etc/containerd/config.toml")};
}

std::optional<ContainerEngine> read_apptainer(const Host& host, const SystemPackages& packages) {
    for (const auto* name : {"apptainer", "singularity"}) {
        if (const auto program = find_system_program(host, name); !program.empty())
            return ContainerEngine{
                .kind = Kind::apptainer, .program = program, .version = packages.version_of(program, {name})};
    }
    return std::nullopt;
}

}  // namespace cuwhy::gather
