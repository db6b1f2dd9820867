#pragma once

#include "model/container_host.h"
#include "model/field.h"

/// A part of facts_fields.h.
namespace cuwhy {

template <>
inline constexpr auto kFields<EngineSettings> = std::tuple{
    Field("nvidia_runtime", &EngineSettings::has_nvidia_runtime).reported(),
    Field("lacks_runtime_program", &EngineSettings::lacks_runtime_program),
    Field("nvidia_is_default", &EngineSettings::nvidia_is_default).reported(),
    Field("cdi", &EngineSettings::uses_cdi),
    Field("own_spec_folders", &EngineSettings::has_own_spec_folders),
    Field("systemd_cgroups", &EngineSettings::uses_systemd_cgroups),
    Field("selinux", &EngineSettings::uses_selinux),
};

template <>
inline constexpr auto kFields<ContainerEngine> = std::tuple{
    Field("name", &ContainerEngine::kind).reported_if([](const ContainerEngine& /*engine*/) { return true; }),
    Field("form", &ContainerEngine::form).reported(),
    Field("program", &ContainerEngine::program).reported(),
    Field("version", &ContainerEngine::version).reported(),
    Field("settings", &ContainerEngine::settings).reported(),
};

template <>
inline constexpr auto kFields<ContainerToolkitSettings> = std::tuple{
    Field("mode", &ContainerToolkitSettings::mode).reported(),
    Field("no_cgroups", &ContainerToolkitSettings::no_cgroups).reported(),
    Field("empty_driver_root", &ContainerToolkitSettings::empty_driver_root),
};

template <>
inline constexpr auto kFields<ContainerToolkit> = std::tuple{
    Field("ctk", &ContainerToolkit::has_ctk).reported(),       Field("hook", &ContainerToolkit::has_hook).reported(),
    Field("podman_hook", &ContainerToolkit::has_podman_hook),  Field("version", &ContainerToolkit::version).reported(),
    Field("settings", &ContainerToolkit::settings).reported(),
};

template <>
inline constexpr auto kFields<CdiDevices> = std::tuple{
    Field("schema", &CdiDevices::schema).reported(),
    Field("device", &CdiDevices::device).free_text(),
    Field("missing", &CdiDevices::missing).reported(),
};

template <>
inline constexpr auto kFields<CdiSpec> = std::tuple{
    Field("file", &CdiSpec::file).reported(),
    Field("closed", &CdiSpec::is_closed),
    Field("content", &CdiSpec::content).reported().unknown_as(""),
};

template <>
inline constexpr auto kFields<ContainerHost> = std::tuple{
    Field("engines", &ContainerHost::engines).reported(),
    Field("toolkit", &ContainerHost::toolkit).reported(),
    Field("cdi_specs", &ContainerHost::specs).reported(),
    Field("cgroup_v2", &ContainerHost::has_cgroup_v2).reported(),
    Field("selinux_bars_devices", &ContainerHost::selinux_bars_devices).reported(),
    Field("clashing_apt_lists", &ContainerHost::clashing_apt_lists),
};

}  // namespace cuwhy
