#include "gather/frameworks/torch_loads.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/frameworks/common.h"

namespace cuwhy::gather {
namespace {

/// The part of `__init__.py` that loads libraries.
std::string loading_code(const Host& host, const Inventory::Imported& torch) {
    constexpr size_t kRoomForLoading = 40'000;
    return host.start_of(path::join(torch.folder, "__init__.py"), kRoomForLoading);
}

/// The lists change with almost every release, so they are read from `__init__.py` itself.
std::vector<LoadStep> preloads(const Inventory& inventory, const Inventory::Imported& torch) {
    const auto source = loading_code(*inventory.host, torch);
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

std::vector<std::string> torch_dll_folders(const Inventory& inventory, const Inventory::Imported& torch) {
    const Host& host = *inventory.host;
    const Installation& installation = inventory.installation;
    std::vector folders{path::join(torch.folder, "lib"), path::join(installation.python.prefix, "Library/bin"),
                        path::join(installation.base_prefix, "Library/bin"),
                        path::join(installation.python.prefix, "bin")};
    if (!installation.user_site.empty())
        folders.push_back(path::normal(path::join(installation.user_site, "../../Library/bin")));
    const auto tools =
        host.variable("NVTOOLSEXT_PATH").value_or(path::join(host.program_files(), "NVIDIA Corporation/NvToolsExt"));
    folders.push_back(path::join(tools, "bin/x64"));

    const auto has_runtime = [&](const std::string& folder) { return !host.entries(folder, "cudart64").empty(); };
    if (torch.package.cuda && std::ranges::none_of(folders, has_runtime)) {
        const auto cuda = torch.package.cuda->text();
        const auto toolkit =
            host.variable("CUDA_PATH_V" + replace_all(cuda, ".", "_"))
                .value_or(path::join(host.program_files(), "NVIDIA GPU Computing Toolkit/CUDA/v" + cuda));
        append(folders, dll_folders_under(host, {toolkit}));
    }
    if (contains(loading_code(host, torch), "cuda.pathfinder")) append(folders, pathfinder_folders(inventory));
    std::erase_if(folders, [&](const std::string& folder) { return !host.is_folder(folder); });
    return folders;
}

}  // namespace

std::vector<LoadStep> torch_dll_loads(const Inventory& inventory, const Inventory::Imported& torch) {
    const auto module = module_like(*inventory.host, torch.folder, "_C.");
    if (module.empty()) return {};
    // When a load fails, it tries once more with PATH.
    const auto like = dll_step(inventory, module, Need::start, true, torch_dll_folders(inventory, torch));
    // Newer releases load only cuDNN ahead, and go on where that fails. cuda.pathfinder looks on PATH for them.
    const auto source = loading_code(*inventory.host, torch);
    if (contains(source, "\"cudnn*.dll\"") && !contains(source, "\"*.dll\"")) return {like};
    std::vector<LoadStep> steps;
    for (auto& file : inventory.host->entries(path::join(torch.folder, "lib"))) {
        if (lower(file).ends_with(".dll")) steps.emplace_back(like).choices = {std::move(file)};
    }
    steps.push_back(dll_step(inventory, module, Need::start, false, like.folders));
    return steps;
}

std::vector<LoadStep> torch_loads(const Inventory& inventory, const Inventory::Imported& torch) {
    const Host& host = *inventory.host;
    const auto module = module_like(host, torch.folder, "_C.");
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
