#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/version.h"
#include "model/fact.h"
#include "model/symptom.h"

namespace cuwhy {

/// From Docker's daemon.json, containerd's config.toml or Podman's containers.conf. Those may hold credentials, so no
/// text of theirs is kept.
struct EngineSettings {
    bool has_nvidia_runtime = false;
    /// The program that is named for that runtime is not there.
    bool lacks_runtime_program = false;
    bool nvidia_is_default = false;
    std::optional<bool> uses_cdi;
    bool has_own_spec_folders = false;
    std::optional<bool> uses_systemd_cgroups;
    bool uses_selinux = false;
};

struct ContainerEngine {
    enum class Kind : uint8_t { docker, podman, containerd, apptainer };
    /// With `elsewhere`, only a client is here, or it is set to another engine.
    enum class Form : uint8_t { plain, rootless, snap, desktop, elsewhere };

    Kind kind = Kind::docker;
    Form form = Form::plain;
    /// The program that starts its containers.
    std::string program;
    Fact<Version> version;
    /// Absent when it has no such file.
    Fact<EngineSettings> settings;
};

/// See json_names.h.
constexpr auto json_names(ContainerEngine::Kind /*tag*/) {
    return std::array{"docker", "podman", "containerd", "apptainer"};
}
constexpr auto json_names(ContainerEngine::Form /*tag*/) {
    return std::array{"plain", "rootless", "snap", "desktop", "elsewhere"};
}

/// From /etc/nvidia-container-runtime/config.toml.
struct ContainerToolkitSettings {
    std::string mode = "auto";
    bool no_cgroups = false;
    /// The folder that it is told to take the driver from, if that has none.
    std::string empty_driver_root;
};

/// The NVIDIA Container Toolkit.
struct ContainerToolkit {
    bool has_ctk = false;
    bool has_hook = false;
    /// A file of hooks.d has Podman call the hook.
    bool has_podman_hook = false;
    Fact<Version> version;
    Fact<ContainerToolkitSettings> settings;
};

/// What a CDI spec of the kind nvidia.com/gpu says.
struct CdiDevices {
    Version schema;
    /// `all`, if it has that device, or else its first.
    std::string device;
    /// The first files that it names for that device, and that are not there.
    std::vector<std::string> missing;
};

struct CdiSpec {
    std::string file;
    /// This user may not open it.
    bool is_closed = false;
    Fact<CdiDevices> content;
};

/// What decides whether a container gets the GPU.
struct ContainerHost {
    std::vector<ContainerEngine> engines;
    ContainerToolkit toolkit;
    /// In the order in which an engine reads them, so that a later folder wins.
    Fact<std::vector<CdiSpec>> specs;
    bool has_cgroup_v2 = false;
    /// It is enforcing, and does not let containers use devices.
    bool selinux_bars_devices = false;
    /// Two of apt's lists that give NVIDIA's repository different keys. The older comes first.
    std::vector<std::string> clashing_apt_lists;
};

/// A text shows a container that failed in a way that its host may explain.
bool blames_container_host(const std::vector<Symptom>& symptoms);

}  // namespace cuwhy
