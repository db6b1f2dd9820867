#include "gather/machine/node.h"

#include <charconv>

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::gather {
namespace {

/// The number that the text starts with, in larger units, and no larger than a snapshot takes.
std::optional<int> in_units(std::string_view text, uint64_t unit) {
    uint64_t number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
    return static_cast<int>(std::min<uint64_t>(number / unit, 100'000'000));
}

/// With CAP_IPC_LOCK, no limit applies. That of a user namespace does not count.
bool may_lock_any_amount(const Host& host) {
    constexpr unsigned kIpcLock = 1U << 14U;
    const auto status = host.text_of("/proc/self/status");
    const auto mask = value_of(status, "CapEff", ':').value_or("");
    const auto low_bits = mask.size() < 4 ? 0 : to_int(mask.substr(mask.size() - 4), 16).value_or(0);
    return (static_cast<unsigned>(low_bits) & kIpcLock) != 0 &&
           contains(host.text_of("/proc/self/uid_map"), "4294967295");
}

}  // namespace

Fact<std::vector<RdmaPort>> read_rdma_ports(const Host& host, bool in_container) {
    using Ports = Fact<std::vector<RdmaPort>>;
    const std::string root = "/sys/class/infiniband";
    const auto adapters = host.list(root);
    if (!adapters) return Ports::lacking_like(adapters);
    // A container sees the host's adapters, whether or not it was given them.
    if (in_container && host.is_live() && !host.exists("/dev/infiniband")) return Ports::absent();
    std::vector<RdmaPort> ports;
    for (const auto& adapter : *adapters) {
        for (const auto& folder : host.entries(path::join(root, adapter + "/ports"))) {
            const auto text = [&](const char* file) {
                return std::string(trim(host.text_of(path::join(folder, file))));
            };
            const auto state = host.read(path::join(folder, "state"));
            if (state.is_unknown()) return Ports::unknown(state.why());
            if (!contains(state.value_or(), ": "))
                return Ports::unknown(trouble_with(path::join(folder, "state"), msg("it names no state")));
            ports.push_back({.name = adapter + ":" + path::filename(folder),
                             .state = std::string(trim(after(*state, ": "))),
                             .physical_state = std::string(after(text("phys_state"), ": ")),
                             .link_layer = text("link_layer"),
                             .rate = in_units(text("rate"), 1).value_or(0),
                             .times_down = in_units(text("counters/link_downed"), 1).value_or(0)});
        }
    }
    return ports.empty() ? Ports::absent() : Ports(std::move(ports), root);
}

Fact<int> read_shared_memory(const Host& host) {
    const auto mounts = host.read(host.is_live() ? "/proc/self/mounts" : "/proc/mounts");
    if (!mounts) return Fact<int>::unknown(mounts.why());
    std::optional<std::string_view> options;
    // The last mount hides those before it.
    for (const auto line : words(*mounts, "\n")) {
        const auto fields = words(line);
        if (fields.size() > 3 && fields[1] == "/dev/shm")
            options = fields[2] == "tmpfs" ? std::optional(fields[3]) : std::nullopt;
    }
    if (!options) return {};
    // Linux writes a size in KiB, and leaves out the usual one, which is half of the memory. 0 is no limit.
    const auto size = before(after(*options, "size="), ",");
    if (size.ends_with('k') && size != "0k") return Fact<int>::if_known(in_units(size, 1024), "/dev/shm");
    if (!size.empty()) return {};
    const auto memory = host.text_of("/proc/meminfo");
    return Fact<int>::if_known(in_units(value_of(memory, "MemTotal", ':').value_or(""), 2048), "/dev/shm");
}

Fact<int> read_locked_memory(const Host& host) {
    const auto limits = host.read("/proc/self/limits");
    if (!limits) return Fact<int>::unknown(limits.why());
    const auto soft = trim(after(*limits, "Max locked memory"));
    if (soft.starts_with("unlimited") || may_lock_any_amount(host)) return Fact<int>::absent();
    return Fact<int>::if_known(in_units(soft, 1024), "ulimit -l");
}

Fact<std::vector<std::string>> read_switch_log(const Host& host) {
    constexpr size_t kMostLines = 8;
    // On a running machine, the saved log ends where the start did.
    const std::string source = host.is_live() ? "dmesg" : "/var/log/dmesg";
    const auto log = host.is_live() ? host.kernel_log() : host.read(source).value();
    if (!log && !host.is_live()) return {};
    if (!log)
        return Fact<std::vector<std::string>>::unknown(
            msg("the kernel log is closed to this user. To have it read: sudo dmesg | cuwhy explain"));
    std::vector<std::string> lines;
    for (const auto line : words(*log, "\n")) {
        const auto start = line.find("SXid (");
        if (start != std::string_view::npos && contains(line, ", Fatal")) lines.emplace_back(line.substr(start));
    }
    if (lines.size() > kMostLines) lines.erase(lines.begin(), lines.end() - kMostLines);
    return {std::move(lines), source};
}

}  // namespace cuwhy::gather
