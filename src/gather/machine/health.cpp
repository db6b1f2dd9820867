#include "gather/machine/health.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/machine/driver.h"
#include "gather/machine/health_calls.h"
#include "gather/machine/node.h"

namespace cuwhy::gather {
namespace {

/// One line of kAskHealth, and the call that it came from.
struct Reading {
    std::string_view function;
    std::string_view key;
    std::string_view value;

    template <class T>
    void put(std::string_view its_key, Fact<T>& fact) const {
        if (key != its_key) return;
        if (value == "-") {
            fact = Fact<T>::absent();
        } else if (value.starts_with('!')) {
            fact = Fact<T>::unknown(msg("{function} gave error {code}",
                                        {{"function", std::string(function)}, {"code", std::string(value.substr(1))}}));
        } else if constexpr (std::is_same_v<T, std::string>) {
            fact = {std::string(value), ""};
        } else {
            fact = {static_cast<T>(to_int(value).value_or(0)), ""};
        }
    }

    void put_in(GpuHealth& gpu) const {
        if (key == "address") gpu.pci_address = normal_pci_address(value);
        put("recovery", gpu.recovery);
        put("uncorrected-errors", gpu.uncorrected_errors);
        put("repair-pending", gpu.is_repair_pending);
        put("repair-failed", gpu.has_repair_failed);
        put("inforom-damaged", gpu.is_inforom_damaged);
        put("slowdown", gpu.slowdown);
        put("nvlinks", gpu.nvlinks);
        put("fabric", gpu.fabric);
        put("pcie-width", gpu.pcie_width);
        put("widest-pcie", gpu.widest_pcie);
        put("vbios", gpu.vbios);
        put("power-limit", gpu.power_limit);
    }
};

void ask_gpus(Health& health, Clock::duration timeout) {
    auto child = Child::call(kAskHealth);
    const bool ended = child.wait_until(Clock::now() + timeout);
    health.nvml = read_report(child, ended, DriverApi::nvml).call;
    Reading reading;
    for (const auto line : words(child.output(), "\r\n")) {
        reading.key = before(line, " ");
        reading.value = trim(after(line, " "));
        if (reading.key == "call") reading.function = reading.value;
        if (reading.key == "gpu") health.gpus.emplace_back();
        if (!health.gpus.empty()) reading.put_in(health.gpus.back());
    }
}

/// A link that is down or asleep reads as 0, 63 or 255.
std::optional<int> lanes_in(const Host& host, const std::string& folder, const char* file) {
    const auto lanes = to_int(trim(host.text_of(path::join(folder, file))));
    return lanes > 0 && lanes <= 32 ? lanes : std::nullopt;
}

void read_pcie_link(const Host& host, GpuHealth& gpu) {
    const auto folder = host.real_path("/sys/bus/pci/devices/" + gpu.pci_address).value_or("");
    gpu.pcie_width.fill_from(Fact<int>::if_known(lanes_in(host, folder, "current_link_width"), ""));
    // The folder above is the slot's. NVML often tells the card's own width, whatever the slot has.
    for (const auto& end : {folder, path::parent(folder)}) {
        if (const auto lanes = lanes_in(host, end, "max_link_width"))
            gpu.widest_pcie = {std::min(*lanes, gpu.widest_pcie.value_or(*lanes)), ""};
    }
}

}  // namespace

Health read_health(const Host& host, const Facts& facts, Clock::duration timeout) {
    Health health;
    // A driver that has failed once is not waited for again.
    if (facts.driver.nvml.outcome == DriverCall::Outcome::answered) ask_gpus(health, timeout);
    if (!facts.system.os.is(Os::gnu_linux)) return health;

    // Without NVML, sysfs still shows their links.
    if (health.gpus.empty()) {
        for (const auto& gpu : facts.gpus.value_or()) health.gpus.push_back({.pci_address = gpu.pci_address});
    }
    for (auto& gpu : health.gpus) {
        if (!gpu.pci_address.empty()) read_pcie_link(host, gpu);
    }
    health.ports = read_rdma_ports(host, facts.system.container);
    health.shared_memory = read_shared_memory(host);
    health.locked_memory = read_locked_memory(host);
    health.log = read_switch_log(host);
    return health;
}

}  // namespace cuwhy::gather
