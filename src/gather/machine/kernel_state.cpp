#include "gather/machine/kernel_state.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/machine/presence.h"

namespace cuwhy::gather {
namespace {

using Lines = std::vector<std::string>;

std::string group_named(const Host& host, unsigned number) {
    const auto groups = host.text_of("/etc/group");
    for (const auto line : words(groups, "\n")) {
        const auto fields = split(line, ':');
        if (fields.size() > 2 && fields[2] == std::to_string(number)) return std::string(fields.front());
    }
    return "";
}

Fact<std::vector<DeviceNode>> read_nodes(const Host& host) {
    // An unpacked system has an empty /dev, whatever it has when it runs.
    if (!host.is_live()) return {};
    std::vector<DeviceNode> nodes;
    for (const auto& path : host.entries("/dev", "nvidia")) {
        const auto name = path::filename(path).substr(std::string_view("nvidia").size());
        if (name != "ctl" && name != "-uvm" && !to_int(name)) continue;
        const auto access = host.access(path);
        nodes.push_back({.path = path});
        if (access) nodes.back().may_open = {access->may_read_and_write, path};
        if (access && !access->may_read_and_write && access->group)
            nodes.back().group = group_named(host, *access->group);
    }
    return nodes.empty() ? Fact<std::vector<DeviceNode>>::absent() : Fact(std::move(nodes), "/dev");
}

Fact<Lines> read_log(const Host& host) {
    constexpr size_t kMostLines = 40;
    const std::string saved = "/var/log/dmesg";
    const auto own = host.kernel_log();
    const auto log = own ? own : host.read(saved).value();
    if (!log) return {};
    Lines lines;
    for (const auto line : words(*log, "\n")) {
        if (contains(line, "NVRM: ")) lines.emplace_back(line.substr(line.find("NVRM: ")));
    }
    if (lines.size() > kMostLines) lines.erase(lines.begin(), lines.end() - kMostLines);
    return {std::move(lines), own ? "dmesg" : saved};
}

/// Debian renames it, as nvidia-current or nvidia-tesla-470.
bool is_main_module(std::string_view file) {
    const auto name = before(file, ".ko");
    const bool renamed =
        name.starts_with("nvidia-current") || name.starts_with("nvidia-tesla") || name.starts_with("nvidia-legacy");
    const bool is_helper = std::ranges::any_of(std::array{"-drm", "-modeset", "-uvm", "-peermem"},
                                               [&](const char* ending) { return name.ends_with(ending); });
    return name == "nvidia" || (renamed && !is_helper);
}

bool is_of_the_open_kind(const Host& host, std::string_view file) {
    const auto sources = contains(file, "dkms") ? host.entries("/usr/src", "nvidia") : std::vector<std::string>{};
    const auto is_open = [&](const std::string& folder) { return host.exists(path::join(folder, "kernel-open")); };
    return contains(file, "-open") || (!sources.empty() && std::ranges::all_of(sources, is_open));
}

Fact<std::vector<ModuleFile>> read_module_files(const Host& host) {
    std::vector<ModuleFile> files;
    bool any_list = false;
    for (const auto& folder : host.entries("/lib/modules")) {
        const auto list = host.read(path::join(folder, "modules.dep"));
        if (list.is_unknown()) return {};
        if (!list) continue;
        any_list = true;
        for (const auto line : words(*list, "\n")) {
            const auto file = before(line, ":");
            if (contains(file, "nvidia") && is_main_module(path::filename(file)))
                files.push_back({path::filename(folder), path::join(folder, file), is_of_the_open_kind(host, file)});
        }
    }
    if (!any_list) return {};
    return files.empty() ? Fact<std::vector<ModuleFile>>::absent() : Fact(std::move(files), "/lib/modules");
}

Fact<bool> read_secure_boot(const Host& host) {
    // Four bytes of attributes come before the value.
    const auto variable = host.read("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c");
    return variable && variable->size() == 5 ? Fact(variable->back() == 1, "/sys/firmware/efi") : Fact<bool>{};
}

/// Each signs its file.
std::string writer_of(const Host& host, const std::string& file) {
    const auto text = lower(file + host.text_of(file));
    for (const auto* tool : {"envycontrol", "nvidia-prime", "supergfxd", "system76-power"}) {
        if (contains(text, tool)) return tool;
    }
    return file == "/lib/modprobe.d/blacklist-nvidia.conf" ? "nvidia-prime" : "";
}

}  // namespace

std::string file_that_bars_module(const Host& host) {
    for (const auto* folder : {"/etc/modprobe.d", "/lib/modprobe.d"}) {
        for (const auto& file : host.entries(folder)) {
            const auto text = file.ends_with(".conf") ? host.text_of(file) : "";
            for (const auto line : words(text, "\n")) {
                const auto parts = words(before(line, "#"));
                if (parts.size() < 2 || parts[1] != "nvidia") continue;
                const bool is_off = parts.size() == 3 && (parts[2] == "off" || parts[2].ends_with("/false"));
                if (parts[0] == "blacklist" || is_off) return file;
            }
        }
    }
    return "";
}

KernelState read_kernel_state(const Host& host, const Fact<Version>& loaded_module) {
    KernelState state{.release = std::string(trim(host.text_of("/proc/sys/kernel/osrelease"))),
                      .nodes = read_nodes(host),
                      .has_modprobe_helper = presence_of(host, {"/usr/bin/nvidia-modprobe"}),
                      .has_nvswitch = !host.entries("/proc/driver/nvidia-nvswitch/devices").empty(),
                      .has_fabric_manager = presence_of(host, {"/usr/bin/nv-fabricmanager"}),
                      .log = read_log(host),
                      .secure_boot = read_secure_boot(host),
                      .has_own_uninstaller = host.exists("/usr/bin/nvidia-uninstall")};
    if (const auto banner = host.read("/proc/driver/nvidia/version"); banner && contains(*banner, "Kernel Module"))
        state.is_open_module = {contains(*banner, "Open Kernel Module"), banner.source()};
    if (host.exists("/sys/module/nvidia")) state.has_uvm = {host.exists("/sys/module/nvidia_uvm"), "/sys/module"};
    if (!loaded_module.is_absent()) return state;

    state.module_files = read_module_files(host);
    state.is_uninstalled = !state.module_files.is_unknown() && !state.release.empty() &&
                           host.kind(path::join("/lib/modules", state.release + "/modules.dep")).is_absent();
    state.blacklisted_in = file_that_bars_module(host);
    if (!state.blacklisted_in.empty()) state.blacklisted_by = writer_of(host, state.blacklisted_in);
    return state;
}

}  // namespace cuwhy::gather
