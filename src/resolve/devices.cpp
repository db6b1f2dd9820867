#include "resolve/devices.h"

#include "base/text.h"

namespace cuwhy::resolve {
namespace {

/// CUDA puts the fastest first, and the newest is the best guess at that.
std::vector<Gpu> in_cuda_order(const Facts& facts) {
    auto gpus = facts.gpus.value_or();
    if (facts.hearsay) return gpus;
    if (std::ranges::any_of(gpus, &Gpu::driven)) std::erase_if(gpus, [](const Gpu& gpu) { return !gpu.driven; });
    const auto* order = facts.variable("CUDA_DEVICE_ORDER");
    if (order != nullptr && *order == "PCI_BUS_ID") {
        std::ranges::stable_sort(gpus, {}, &Gpu::pci_address);
    } else {
        std::ranges::stable_sort(gpus, std::greater{}, [](const Gpu& gpu) { return gpu.capability.value_or(); });
    }
    return gpus;
}

std::optional<size_t> index_named_by(std::string_view entry, const std::vector<Gpu>& gpus) {
    if (entry.starts_with("GPU-")) {
        const auto has_prefix = [&](const Gpu& gpu) { return gpu.uuid.starts_with(entry); };
        if (std::ranges::count_if(gpus, has_prefix) != 1) return std::nullopt;
        return static_cast<size_t>(std::ranges::find_if(gpus, has_prefix) - gpus.begin());
    }
    const auto index = to_int(before(leading_number(entry), "."));
    return index && static_cast<size_t>(*index) < gpus.size() ? std::optional<size_t>(*index) : std::nullopt;
}

/// The first entry that names no GPU ends the list, and a repeated one empties it.
std::vector<Gpu> selected_by(std::string_view list, const std::vector<Gpu>& gpus) {
    // Slices of a GPU, and UUIDs that were not read, cannot be followed.
    const bool lacks_uuids = std::ranges::any_of(gpus, [](const Gpu& gpu) { return gpu.uuid.empty(); });
    if (list.starts_with("MIG-") || (list.starts_with("GPU-") && lacks_uuids)) return gpus;

    std::vector<size_t> indices;
    for (const auto entry : split(list, ',')) {
        const auto index = index_named_by(trim(entry), gpus);
        if (!index || trim(entry).starts_with("GPU-") != list.starts_with("GPU-")) break;
        if (includes(indices, *index)) return {};
        indices.push_back(*index);
    }
    std::vector<Gpu> selected;
    selected.reserve(indices.size());
    for (const size_t index : indices) selected.push_back(gpus[index]);
    return selected;
}

}  // namespace

std::vector<Gpu> visible_gpus(const Facts& facts) {
    // The driver was asked under the same variables, so its own answer stands.
    auto listed = facts.gpus.value_or();
    std::erase_if(listed, [](const Gpu& gpu) { return !gpu.ordinal; });
    std::ranges::stable_sort(listed, {}, &Gpu::ordinal);
    if (!listed.empty()) return listed;

    const auto* list = facts.variable("CUDA_VISIBLE_DEVICES");
    return list == nullptr ? in_cuda_order(facts) : selected_by(*list, in_cuda_order(facts));
}

std::vector<Capability> capabilities_of(const std::vector<Gpu>& gpus) {
    std::vector<Capability> capabilities;
    for (const auto& gpu : gpus) {
        if (gpu.capability) add_once(capabilities, *gpu.capability);
    }
    return capabilities;
}

}  // namespace cuwhy::resolve
