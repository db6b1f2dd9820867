#include "gather/machine/kernel.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::gather {

std::string without_vendor(std::string_view name) {
    return std::string(name.starts_with("NVIDIA ") ? after(name, " ") : name);
}

Fact<PciBus> read_pci_bus(const Host& host) {
    const std::string bus_folder = "/sys/bus/pci/devices";
    const auto addresses = host.list(bus_folder);
    if (addresses.is_unknown()) return Fact<PciBus>::unknown(addresses.why());
    if (addresses.value_or().empty())
        return Fact<PciBus>::unknown(trouble_with(bus_folder, msg("it lists no devices")));

    PciBus bus;
    for (const auto& address : *addresses) {
        const auto folder = path::join(bus_folder, address);
        const auto field = [&](const char* name) { return lower(trim(host.text_of(path::join(folder, name)))); };
        const auto vendor = host.read(path::join(folder, "vendor"));
        if (vendor.is_unknown()) return Fact<PciBus>::unknown(vendor.why());
        const bool nvidia = vendor.value_or().starts_with("0x10de");
        // The same vendors also make audio, USB and bridge functions.
        if ((!nvidia && !vendor.value_or().starts_with("0x1002")) || !field("class").starts_with("0x03")) continue;
        if (!nvidia) {
            bus.has_amd_gpu = true;
            continue;
        }
        bus.nvidia.push_back(
            {.source = bus_folder,
             .pci_address = address,
             .pci_id = std::string(after(field("device"), "0x")),
             .kernel_driver = path::filename(host.link_target(path::join(folder, "driver")).value_or(""))});
    }
    return {std::move(bus), bus_folder};
}

std::vector<Gpu> read_module_gpus(const Host& host) {
    std::vector<Gpu> gpus;
    for (const auto& folder : host.entries("/proc/driver/nvidia/gpus")) {
        const auto information = host.text_of(path::join(folder, "information"));
        const auto name = value_of(information, "Model", ':').value_or("");
        // Until a GPU has been started, the module prints placeholders.
        const auto uuid = value_of(information, "GPU UUID", ':').value_or("");
        gpus.push_back({.name = name == "Unknown" ? "" : without_vendor(name),
                        .source = "/proc/driver/nvidia",
                        .uuid = std::string(contains(uuid, "?") ? "" : uuid),
                        .pci_address = lower(path::filename(folder))});
    }
    return gpus;
}

Fact<Version> read_module_version(const Host& host) {
    const auto banner = host.read("/proc/driver/nvidia/version");
    if (banner) {
        for (const auto word : words(before(*banner, "\n"))) {
            if (const auto version = Version::parse_plain(word); version && version->size() > 1)
                return {*version, banner.source()};
        }
    }
    const auto module = host.read("/sys/module/nvidia/version");
    if (const auto version = Version::parse_plain(trim(module.value_or()))) return {*version, module.source()};
    if (banner) return Fact<Version>::unknown(trouble_with(banner.source(), msg("it names no version")));
    if (banner.is_unknown()) return Fact<Version>::unknown(banner.why());
    // An unmounted /proc shows no module, loaded or not.
    const bool kernel_is_visible =
        host.is_live() || !host.entries("/proc").empty() || !host.entries("/sys/module").empty();
    return kernel_is_visible ? Fact<Version>::absent()
                             : Fact<Version>::unknown(trouble_with("/proc", msg("it is empty")));
}

}  // namespace cuwhy::gather
