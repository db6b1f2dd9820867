#include "gather/machine/system.h"

#include "base/text.h"
#include "binary/elf.h"
#include "files/strings.h"
#include "model/variables.h"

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
        system.glibc = files::version_after(host, libc, "release version ");
        break;
    }
    return system;
}

/// What a container's manager calls itself. WSL names itself there too, and is none.
std::string container_manager(const Host& host) {
    auto name = host.variable("container").value_or("");
    for (const auto* file : {"/run/systemd/container", "/run/host/container-manager"}) {
        if (name.empty()) name = trim(host.text_of(file));
    }
    const auto first_process = name.empty() ? host.read("/proc/1/environ").value_or() : "";
    for (const auto entry : words(first_process, {"\0", 1})) {
        if (entry.starts_with("container=")) name = after(entry, "=");
    }
    return name == "wsl" ? "" : name;
}

std::string container_kind(const Host& host, std::string_view manager) {
    if (manager.starts_with("lxc") || host.exists("/dev/.lxc") || host.exists("/dev/.lxd-mounts") ||
        host.exists("/dev/.incus-mounts"))
        return "lxc";
    // enroot leaves no sign but the folder that it mounts as the root.
    const auto root = host.text_of("/proc/self/mountinfo");
    const auto is_enroots = [](std::string_view line) {
        const auto fields = words(line);
        return fields.size() > 4 && fields[4] == "/" &&
               (contains(fields[3], "/enroot") || contains(fields[3], "/pyxis"));
    };
    return host.variable("ENROOT_PID") || std::ranges::any_of(words(root, "\n"), is_enroots) ? "enroot" : "";
}

bool shows_a_container(const Host& host, std::string_view kernel) {
    const auto exists = [&](const char* file) { return host.exists(file); };
    const auto is_set = [&](const char* name) { return host.variable(name).has_value(); };
    return std::ranges::any_of(std::array{"/.dockerenv", "/run/.containerenv", "/.singularity.d"}, exists) ||
           std::ranges::any_of(std::array{"KUBERNETES_SERVICE_HOST", "APPTAINER_CONTAINER", "SINGULARITY_CONTAINER",
                                          "COLAB_RELEASE_TAG"},
                               is_set) ||
           contains(kernel, "gvisor") || contains(kernel, "sun jan 10 15:06:54 pst 2016");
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
        const auto field = [&](const char* key) { return trim(value_of(release, key, '=').value_or(""), "\"'"); };
        system.release = field("VERSION_ID");
        system.is_an_image = host.exists("/run/ostree-booted") || host.exists("/sysroot/ostree") ||
                             includes(std::array{"silverblue", "kinoite", "coreos"}, field("VARIANT_ID"));
    }
    const auto manager = container_manager(host);
    system.container_kind = container_kind(host, manager);
    system.container = !manager.empty() || !system.container_kind.empty() || shows_a_container(host, kernel);
    system.jetson = host.exists("/etc/nv_tegra_release") ||
                    lower(host.text_of("/sys/devices/soc0/family")).starts_with("tegra") ||
                    contains(host.read("/proc/device-tree/compatible").value_or(), "nvidia,tegra");
    system.slurm = host.variable(std::string(kSlurm.job_variable)) || !host.programs("sbatch").empty();
    return system;
}

}  // namespace cuwhy::gather
