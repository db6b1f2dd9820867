#pragma once

#include "gather/containers/system_packages.h"
#include "model/container_host.h"

/// The engines are known by their files. None is run, and no socket is opened.
namespace cuwhy::gather {

/// On PATH, or where a service would find it. Empty when it is not there.
std::string find_system_program(const Host& host, std::string_view name);

/// The Docker that this user's `docker` talks to.
std::optional<ContainerEngine> read_docker(const Host& host, const SystemPackages& packages);
std::optional<ContainerEngine> read_podman(const Host& host, const SystemPackages& packages);
/// Nothing where it only serves Docker.
std::optional<ContainerEngine> read_containerd(const Host& host, const SystemPackages& packages, bool has_docker);
std::optional<ContainerEngine> read_apptainer(const Host& host, const SystemPackages& packages);

}  // namespace cuwhy::gather
