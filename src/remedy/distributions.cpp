#include "remedy/distributions.h"

#include "base/text.h"
#include "diagnose/commands.h"

namespace cuwhy::remedy {
namespace {

using Kind = DriverWanted::Kind;
using diagnose::as_root;

enum class Family : uint8_t { ubuntu, debian, fedora, rhel, arch, other };

/// Derivatives with a driver tool or a repository of their own are left out.
Family family_of(const System& system) {
    const auto id = system.distribution.value_or();
    if (id == "ubuntu" || (includes(system.related_distributions, "ubuntu") && id != "pop")) return Family::ubuntu;
    if (id == "rhel" || includes(system.related_distributions, "rhel")) return Family::rhel;
    if (id == "debian") return Family::debian;
    if (id == "fedora") return Family::fedora;
    return id == "arch" || id == "endeavouros" ? Family::arch : Family::other;
}

Message see_guide() {
    return msg(
        "Take it from your distribution's packages: "
        "https://docs.nvidia.com/datacenter/tesla/driver-installation-guide/");
}

Message add_nvidias_repository() {
    return msg("First add NVIDIA's repository: https://docs.nvidia.com/datacenter/tesla/driver-installation-guide/");
}

Fix on_ubuntu(const DriverWanted& wanted) {
    if (!wanted.branch)
        return {.commands = {as_root({"ubuntu-drivers", "install"})},
                .remarks = {msg("First run \"ubuntu-drivers devices\" to see which version that will take.")}};
    return {.commands = {as_root(
                {"apt", "install",
                 "nvidia-driver-" + std::to_string(*wanted.branch) + (wanted.kind == Kind::open ? "-open" : "")})},
            .remarks = {msg("\"ubuntu-drivers devices\" lists the packages that your release has.")}};
}

Fix on_debian(const System& system, const DriverWanted& wanted) {
    // Debian 12 has branch 535, and Debian 13 has 550.
    constexpr int kOldest = 535;
    constexpr int kNewest = 550;
    const auto headers = system.arch.is("aarch64") ? "linux-headers-arm64" : "linux-headers-amd64";
    if (wanted.branch.value_or(kNewest) < kNewest)
        return {.remarks = {msg("Debian's packages for old GPUs depend on its release: "
                                "https://wiki.debian.org/NvidiaGraphicsDrivers")}};
    if (wanted.least <= kOldest && wanted.kind != Kind::open)
        return {.commands = {as_root({"apt", "install", headers, "nvidia-driver", "libcuda1"})},
                .remarks = {msg("\"contrib non-free non-free-firmware\" must be among apt's sources.")}};
    const auto package =
        wanted.kind == Kind::proprietary ? "cuda-drivers-" + std::to_string(wanted.branch.value_or(0)) : "nvidia-open";
    return {.commands = {as_root({"apt", "install", headers, package})}, .remarks = {add_nvidias_repository()}};
}

}  // namespace

Fix install_driver(const System& system, const DriverWanted& wanted) {
    const bool is_legacy = wanted.kind == Kind::proprietary && wanted.branch;
    const auto branch = std::to_string(wanted.branch.value_or(0));
    const auto suffix = is_legacy ? "-" + branch + "xx" : "";
    switch (family_of(system)) {
        case Family::ubuntu: return on_ubuntu(wanted);
        case Family::debian: return on_debian(system, wanted);
        case Family::fedora:
            return {.commands = {as_root(
                        {"dnf", "install", "akmod-nvidia" + suffix, "xorg-x11-drv-nvidia" + suffix + "-cuda"})},
                    .remarks = {msg("These come from RPM Fusion's \"nonfree\" repository. Wait five minutes before the "
                                    "restart, while the module is built.")}};
        case Family::rhel:
            return {.commands = {is_legacy ? as_root({"dnf", "module", "install", "nvidia-driver:" + branch + "-dkms"})
                                           : as_root({"dnf", "install", "nvidia-open"})},
                    .remarks = {add_nvidias_repository()}};
        case Family::arch:
            if (is_legacy)
                return {
                    .remarks = {msg("Build the AUR's package {package}.", {{"package", "nvidia" + suffix + "-dkms"}})}};
            return {.commands = {as_root({"pacman", "-Syu", "nvidia-open", "nvidia-utils"})},
                    .remarks = {
                        msg("With another kernel than \"linux\", take nvidia-open-dkms and that kernel's headers.")}};
        default: return {.remarks = {see_guide()}};
    }
}

Fix install_libcuda(const System& system, int branch) {
    const auto same_version = msg("It must be of exactly the same version as the module that is loaded.");
    switch (family_of(system)) {
        case Family::ubuntu:
            return {.commands = {as_root({"apt", "install", "libnvidia-compute-" + std::to_string(branch)})},
                    .remarks = {same_version}};
        case Family::debian: return {.commands = {as_root({"apt", "install", "libcuda1"})}, .remarks = {same_version}};
        case Family::fedora:
            return {.commands = {as_root({"dnf", "install", "xorg-x11-drv-nvidia-cuda"})}, .remarks = {same_version}};
        case Family::rhel:
            return {.commands = {as_root({"dnf", "install", "nvidia-driver-cuda"})}, .remarks = {same_version}};
        case Family::arch: return {.commands = {as_root({"pacman", "-S", "nvidia-utils"})}, .remarks = {same_version}};
        default: return {.remarks = {see_guide(), same_version}};
    }
}

Fix build_module(const System& system, const std::string& kernel) {
    const auto dkms = as_root({"dkms", "autoinstall", "-k", kernel});
    const auto otherwise =
        msg("If that builds nothing, install the driver's package again. Until then, an older kernel from the boot "
            "menu works.");
    switch (family_of(system)) {
        case Family::ubuntu:
        case Family::debian:
            return {.commands = {as_root({"apt", "install", "dkms", "linux-headers-" + kernel}), dkms},
                    .remarks = {otherwise}};
        case Family::fedora:
            return {.commands = {as_root({"dnf", "install", "kernel-devel-" + kernel}),
                                 as_root({"akmods", "--force", "--kernels", kernel})},
                    .remarks = {otherwise}};
        case Family::rhel:
            return {.commands = {as_root({"dnf", "install", "kernel-devel-" + kernel}), dkms}, .remarks = {otherwise}};
        case Family::arch:
            return {.commands = {as_root({"pacman", "-Syu"})},
                    .remarks = {
                        msg("With another kernel than \"linux\", take nvidia-open-dkms and that kernel's headers.")}};
        default:
            return {.remarks = {msg("Install the headers of kernel {kernel}, and then the driver's package again.",
                                    {{"kernel", kernel}})}};
    }
}

Fix enrol_key(const System& system) {
    Fix fix{.remarks = {msg("\"sudo modprobe nvidia\" says \"Key was rejected\" if this is the reason. The key is "
                            "confirmed on a blue screen during the next start, which cannot be seen over SSH. Turning "
                            "Secure Boot off in the firmware works too.")}};
    std::string key = "/var/lib/dkms/mok.pub";
    if (family_of(system) == Family::ubuntu) key = "/var/lib/shim-signed/mok/MOK.der";
    if (family_of(system) == Family::fedora) key = "/etc/pki/akmods/certs/public_key.der";
    if (family_of(system) != Family::arch && family_of(system) != Family::other)
        fix.commands = {as_root({"mokutil", "--import", key})};
    return fix;
}

Fix turn_off_nouveau(const System& system) {
    Fix fix{.commands = {as_root({"sh", "-c", "echo blacklist nouveau > /etc/modprobe.d/no-nouveau.conf"})},
            .remarks = {msg("To undo it, delete that file and run the last command again.")}};
    switch (family_of(system)) {
        case Family::ubuntu:
        case Family::debian: fix.commands.push_back(as_root({"update-initramfs", "-u"})); break;
        case Family::fedora:
        case Family::rhel: fix.commands.push_back(as_root({"dracut", "--force"})); break;
        case Family::arch: fix.commands.push_back(as_root({"mkinitcpio", "-P"})); break;
        default: fix.remarks = {msg("Then build the initramfs again. To undo it, delete that file.")};
    }
    return fix;
}

}  // namespace cuwhy::remedy
