#include "compare/links.h"

#include "base/text.h"

namespace cuwhy::compare {
namespace {

std::string in_a_row(const std::vector<int>& numbers, const std::string& prefix) {
    std::vector<std::string> parts;
    parts.reserve(numbers.size());
    for (const int number : numbers) parts.push_back(prefix + std::to_string(number));
    return join(parts, " ");
}

/// `7 x 400 Gb/s, mlx5_3:1 DOWN`
std::string state_of_ports(const std::vector<RdmaPort>& ports) {
    std::map<int, int, std::greater<>> rates;
    std::vector<std::string> inactive;
    for (const auto& port : ports) {
        if (port.is_active()) {
            ++rates[port.rate];
        } else {
            inactive.push_back(port.name + " " + port.state);
        }
    }
    std::vector<std::string> parts;
    parts.reserve(ports.size());
    for (const auto& [rate, count] : rates)
        parts.push_back(std::to_string(count) + " x " + std::to_string(rate) + " Gb/s");
    append(parts, inactive);
    return join(parts, ", ");
}

}  // namespace

std::vector<int> measured(const Facts& facts, Measure measure) {
    std::vector<int> values;
    if (!facts.health) return values;
    for (const auto& gpu : facts.health->gpus) {
        if (!(gpu.*measure)) return {};
        values.push_back(*(gpu.*measure));
    }
    return values;
}

std::vector<RdmaPort> ports_of(const Facts& facts) {
    return facts.health ? facts.health->ports.value_or() : std::vector<RdmaPort>{};
}

std::vector<Links> links_of(const Facts& facts) {
    std::vector<Links> all{{"links:pcie", verbatim("PCIe"), in_a_row(measured(facts, &GpuHealth::pcie_width), "x")},
                           {"links:nvlink", verbatim("NVLink"), in_a_row(measured(facts, &GpuHealth::nvlinks), "")},
                           {"links:ports", msg("Ports"), state_of_ports(ports_of(facts))}};
    std::erase_if(all, [](const Links& links) { return links.value.empty(); });
    return all;
}

bool tells_nccl_variables(const Facts& facts) { return facts.health && facts.linking.variables_known; }

}  // namespace cuwhy::compare
