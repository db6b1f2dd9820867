#include "gather/machine/system.h"

#include "base/text.h"
#include "binary/elf.h"
#include "gather/files/strings.h"

namespace cuwhy::gather {
namespace {

/// From its C library, since nothing in a tree may be run.
System system_of_tree(const Host& host) {
    if (host.is_windows()) return {.os = {Os::windows, "--root"}, .arch = {"x86_64", "--root"}};
    System system{.os = {Os::gnu_linux, "--root"}};
    for (const std::string libc : {"/lib/x86_64-linux-gnu/libc.so.6", "/lib/aarch64-linux-gnu/libc.so.6",
                                   "/lib64/libc.so.6", "/usr/lib64/libc.so.6", "/usr/lib/libc.so.6"}) {
        system.arch = read_binary(host, libc, [&](ByteSource& file) -> Fact<std::string> {
            const auto machine = binary::Elf(file).machine();
            if (machine == binary::Elf::Machine::aarch64) return {"aarch64", libc};
            return machine == binary::Elf::Machine::x86_64 ? Fact<std::string>("x86_64", libc) : Fact<std::string>{};
        });
        if (!system.arch) continue;
        system.glibc = version_after(host, libc, "release version ");
        break;
    }
    return system;
}

}  // namespace

System read_system(const Host& host) {
    System system = host.is_live() ? own_system() : system_of_tree(host);
    if (system.os.is(Os::macos) || system.os.is(Os::windows)) return system;

    const auto kernel = lower(host.text_of("/proc/sys/kernel/osrelease") + host.text_of("/proc/version"));
    if (contains(kernel, "microsoft") || host.exists("/dev/dxg")) system.os = {Os::wsl, "/proc/version"};
    if (const auto release = host.text_of("/etc/os-release"); const auto id = value_of(release, "ID", '=')) {
        system.distribution = {std::string(trim(*id, "\"'")), "/etc/os-release"};
        for (const auto other : words(value_of(release, "ID_LIKE", '=').value_or(""), " \"'"))
            system.related_distributions.emplace_back(other);
    }
    system.container = host.exists("/.dockerenv") || host.exists("/run/.containerenv") ||
                       host.exists("/.singularity.d") || host.variable("KUBERNETES_SERVICE_HOST");
    system.jetson = host.exists("/etc/nv_tegra_release") ||
                    lower(host.text_of("/sys/devices/soc0/family")).starts_with("tegra") ||
                    contains(host.read("/proc/device-tree/compatible").value_or(), "nvidia,tegra");
    system.slurm = host.variable("SLURM_JOB_ID") || !host.programs("sbatch").empty();
    return system;
}

}  // namespace cuwhy::gather
