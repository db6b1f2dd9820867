#include "gather/frameworks/torch_loads.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/frameworks/common.h"

namespace cuwhy::gather {
namespace {

/// The lists change with almost every release, so they are read from `__init__.py` itself.
std::vector<LoadStep> preloads(const Inventory& inventory, const Inventory::Imported& torch) {
    constexpr size_t kRoomForLoading = 40'000;
    const auto source = inventory.host->start_of(path::join(torch.folder, "__init__.py"), kRoomForLoading);
    const bool always = contains(source, "_preload_cuda_deps(required=False)");
    std::vector<LoadStep> steps;
    for (const auto line : words(source, "\n")) {
        const auto pieces = words(before(line, "#"), " \t\"'(),:=");
        const auto pattern = std::ranges::find_if(pieces, [](auto piece) { return piece.ends_with(".so.*[0-9]"); });
        if (pattern == pieces.end() || pattern == pieces.begin()) continue;
        // One form is cuda_libs["cufile"] = "libcufile.so.*[0-9]".
        const auto part = *std::prev(pattern, *std::prev(pattern) == "]" && pattern - pieces.begin() > 1 ? 2 : 1);
        steps.push_back(
            {.choices = wheel_copies(inventory, part, torch.package.cuda.value_or()[0], before(*pattern, "*")),
             .need = Need::nothing,
             .is_fallback = !always && !contains(line, "_preload_cuda_deps(")});
    }
    return steps;
}

/// PyTorch refuses a cuDNN older than the one that it was compiled with. Older releases tell that only by their pin.
std::optional<LoadStep> cudnn_step(const Host& host, const Inventory::Imported& torch) {
    const auto macros = host.text_of(path::join(torch.folder, "include/caffe2/core/macros.h"));
    const auto stated = Version::parse_leading(trim(after(macros, "{\"CUDNN_VERSION\","), " \""));
    const auto pinned =
        stated || torch.record == nullptr ? std::nullopt : least_cudnn(requirements_of(host, *torch.record));
    const auto least = stated ? stated : pinned;
    if (!least || (*least)[0] < 8) return std::nullopt;
    return cudnn_core_step(*least, Need::work);
}

}  // namespace

std::vector<LoadStep> torch_loads(const Inventory& inventory, const Inventory::Imported& torch) {
    const Host& host = *inventory.host;
    const auto module = file_like(host, torch.folder, "_C.");
    if (module.empty()) return {};
    std::vector<LoadStep> steps;
    if (const auto first = path::join(torch.folder, "lib/libtorch_global_deps.so"); host.exists(first)) {
        steps.push_back({.choices = {first}, .need = Need::nothing});
        append(steps, preloads(inventory, torch));
        steps.push_back({.choices = {first}});
    }
    steps.push_back({.choices = {module}});
    if (auto step = cudnn_step(host, torch)) steps.push_back(std::move(*step));
    return steps;
}

}  // namespace cuwhy::gather
