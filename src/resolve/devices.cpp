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
    const auto index = to_int(before(leading_number(entry.substr(entry.starts_with('+') ? 1 : 0)), "."));
    return index && static_cast<size_t>(*index) < gpus.size() ? std::optional<size_t>(*index) : std::nullopt;
}

/// The GPU that has this slice. An older form names the GPU itself: MIG-GPU-8932f937/1/0.
std::optional<size_t> index_of_slice(std::string_view entry, const std::vector<Gpu>& gpus) {
    if (entry.starts_with("MIG-GPU-")) return index_named_by(before(after(entry, "MIG-"), "/"), gpus);
    const auto has_it = [&](const Gpu& gpu) {
        const auto slices = gpu.use.mig_instances.value_or(std::vector<std::string>{});
        return std::ranges::any_of(slices, [&](const std::string& uuid) { return uuid.starts_with(entry); });
    };
    const auto found = std::ranges::find_if(gpus, has_it);
    return found == gpus.end() ? std::nullopt : std::optional(static_cast<size_t>(found - gpus.begin()));
}

/// `GPU-`, `MIG-`, or nothing for an index.
std::string_view kind_of(std::string_view entry) {
    return entry.starts_with("GPU-") || entry.starts_with("MIG-") ? entry.substr(0, 4) : std::string_view{};
}

struct Selection {
    std::vector<Gpu> gpus;
    /// From the first entry that names no GPU on.
    std::string ignored;
};

/// The first entry that names no GPU, or is of another kind than the first, ends the list. A repeated one empties it.
Selection selected_by(std::string_view list, const std::vector<Gpu>& gpus) {
    // Names that were not read cannot be followed.
    const bool lacks_uuids = std::ranges::any_of(gpus, [](const Gpu& gpu) { return gpu.uuid.empty(); });
    const bool knows_slices =
        std::ranges::any_of(gpus, [](const Gpu& gpu) { return gpu.use.mig_instances.has_value(); });
    if ((list.starts_with("MIG-") && !knows_slices) || (list.starts_with("GPU-") && lacks_uuids)) return {gpus};

    Selection selection;
    std::vector<size_t> indices;
    for (std::string_view rest = list; !rest.empty(); rest = after(rest, ",")) {
        const auto entry = trim(before(rest, ","));
        const auto index = entry.starts_with("MIG-") ? index_of_slice(entry, gpus) : index_named_by(entry, gpus);
        if (!index || kind_of(entry) != kind_of(list)) {
            selection.ignored = rest;
            break;
        }
        if (includes(indices, *index) && entry.starts_with("MIG-")) continue;
        if (includes(indices, *index)) return {};
        indices.push_back(*index);
        selection.gpus.push_back(gpus[*index]);
    }
    return selection;
}

}  // namespace

std::vector<Gpu> visible_gpus(const Facts& facts) {
    // The driver was asked under the same variables, so its own answer stands.
    auto listed = facts.gpus.value_or();
    std::erase_if(listed, [](const Gpu& gpu) { return !gpu.ordinal; });
    std::ranges::stable_sort(listed, {}, &Gpu::ordinal);
    if (!listed.empty()) return listed;

    const auto* list = facts.variable("CUDA_VISIBLE_DEVICES");
    return list == nullptr ? in_cuda_order(facts) : selected_by(*list, in_cuda_order(facts)).gpus;
}

std::string ignored_devices(const Facts& facts) {
    const auto* list = facts.variable("CUDA_VISIBLE_DEVICES");
    if (list == nullptr) return "";
    // The driver took an entry for each GPU that it listed, whatever the rules above make of them.
    int taken = 0;
    for (const auto& gpu : facts.gpus.value_or()) taken = std::max(taken, gpu.ordinal.value_or(-1) + 1);
    std::string_view rest = *list;
    for (; taken > 0 && !rest.empty(); --taken) rest = after(rest, ",");
    const auto ignored = selected_by(*list, in_cuda_order(facts)).ignored;
    return rest.size() < ignored.size() ? std::string(rest) : ignored;
}

std::vector<Capability> capabilities_of(const std::vector<Gpu>& gpus) {
    std::vector<Capability> capabilities;
    for (const auto& gpu : gpus) {
        if (gpu.capability) add_once(capabilities, *gpu.capability);
    }
    return capabilities;
}

}  // namespace cuwhy::resolve
