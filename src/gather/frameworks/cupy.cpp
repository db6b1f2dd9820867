#include "base/path.h"
#include "base/text.h"
#include "gather/frameworks/common.h"

namespace cuwhy::gather {
namespace {

/// 12 for cupy-cuda12x, and 11.2 for cupy-cuda112.
std::optional<Version> cuda_of_name(std::string_view name) {
    const auto tag = after(name, "cupy-");
    return tag.ends_with('x') ? Version::parse_leading(after(tag, "cuda")) : cuda_of_variant(tag);
}

/// From release 14 on, it looks among the wheels, then asks the loader, then tries the toolkit.
LoadStep search_step(const Inventory& inventory, const std::string& part, const std::string& name, int major) {
    const Host& host = *inventory.host;
    LoadStep step{.choices = wheel_copies(inventory, part == "nvrtc" ? "cuda_nvrtc" : part, major, name),
                  .need = Need::nothing};
    if (const auto prefix = host.variable("CONDA_PREFIX")) step.choices.push_back(path::join(*prefix, "lib/" + name));
    step.choices.push_back(name);
    for (const auto* variable : {"CUDA_HOME", "CUDA_PATH"}) {
        const auto home = host.variable(variable).value_or("");
        if (!home.empty()) append(step.choices, {path::join(home, "lib64/" + name), path::join(home, "lib/" + name)});
    }
    return step;
}

std::vector<LoadStep> cupy_loads(const Inventory& inventory, const catalog::Catalog& catalog, const Package& cupy) {
    std::vector<LoadStep> steps;
    const auto add_module = [&](const std::string& folder, const std::string& name, Need need) {
        const auto file = module_like(*inventory.host, path::join(cupy.folder, folder), name + ".");
        if (!file.empty()) steps.push_back({.choices = {file}, .need = need});
    };
    add_module("cupy_backends/cuda/api", "runtime", Need::start);
    if (steps.empty()) return steps;
    const Version version = cupy.version.value_or();
    if (version >= Version{14} && cupy.cuda) {
        // It looks for what the others depend on first.
        const auto major = cupy.cuda->first(1).text();
        steps.push_back(search_step(inventory, "cublas", "libcublasLt.so." + major, (*cupy.cuda)[0]));
        steps.push_back(search_step(inventory, "nvjitlink", "libnvJitLink.so." + major, (*cupy.cuda)[0]));
    }
    for (const std::string part : {"nvrtc", "cublas", "cufft", "curand", "cusparse", "cusolver"}) {
        // Every kernel is compiled by NVRTC. Before release 13, the import loads the others too.
        Need need = part == "nvrtc" ? Need::work : Need::part;
        if (version < Version{13} && part != "cufft") need = Need::start;
        const auto name = cupy.cuda ? library_name(*inventory.host, catalog, part, *cupy.cuda) : "";
        if (!name.empty() && version >= Version{14})
            steps.push_back(search_step(inventory, part, name, (*cupy.cuda)[0]));
        if (!name.empty() && version >= Version{13} && part == "nvrtc")
            steps.push_back({.choices = {name}, .need = need});
        add_module(part == "cufft" ? "cupy/cuda" : "cupy_backends/cuda/libs", part, need);
    }
    return steps;
}

std::vector<std::string> cupy_dll_folders(const Inventory& inventory, const Package& cupy) {
    const Host& host = *inventory.host;
    auto folders = host.entries(cupy.folder, replace_all(cupy.name, "-", "_") + ".libs");
    std::vector<std::string> toolkits{host.variable("CUDA_PATH").value_or("")};
    for (const auto& nvcc : host.programs("nvcc")) toolkits.push_back(path::parent(path::parent(nvcc)));
    append(folders,
           cupy.version.value_or() >= Version{14} ? pathfinder_folders(inventory) : dll_folders_under(host, toolkits));
    return folders;
}

std::vector<LoadStep> cupy_dll_loads(const Inventory& inventory, const catalog::Catalog& catalog, const Package& cupy) {
    const auto runtime = module_like(*inventory.host, path::join(cupy.folder, "cupy_backends/cuda/api"), "runtime.");
    if (runtime.empty()) return {};
    const auto folders = cupy_dll_folders(inventory, cupy);
    std::vector steps{dll_step(inventory, runtime, Need::start, false, folders)};
    for (const std::string part : {"nvrtc", "cublas", "cufft", "curand", "cusparse", "cusolver"}) {
        const auto name = cupy.cuda ? library_name(*inventory.host, catalog, part, *cupy.cuda) : "";
        if (!name.empty())
            steps.push_back(dll_step(inventory, name, part == "nvrtc" ? Need::work : Need::part,
                                     cupy.version.value_or() >= Version{14}, folders));
    }
    return steps;
}

}  // namespace

std::optional<FoundFramework> read_cupy(const Inventory& inventory, const catalog::Catalog& catalog) {
    const auto module = inventory.search_path.find("cupy");
    auto records = module ? records_of(inventory, *module, {"cupy"}) : std::vector<const Distribution*>{};
    std::erase_if(records, [](const auto* one) {
        return one->name != "cupy" && !one->name.starts_with("cupy-cuda") && !one->name.starts_with("cupy-rocm");
    });
    if (records.empty()) return std::nullopt;
    // Of several in one folder, this file is from the one that came last.
    const auto wheel = inventory.host->text_of(path::join(module->folder, ".data/_wheel.json"));
    const auto built_for = Version::parse_leading(trim(after(wheel, "\"cuda\""), " :\""));
    std::ranges::stable_partition(records,
                                  [&](const auto* one) { return built_for && cuda_of_name(one->name) == built_for; });

    const Distribution& record = *records.front();
    FoundFramework found{package_of(inventory, Framework::cupy, *module, record)};
    Package& cupy = found.package;
    cupy.backend = {record.name.starts_with("cupy-rocm") ? Backend::rocm : Backend::cuda, record.folder};
    if (cupy.backend.is(Backend::rocm)) return found;
    cupy.cuda = Fact<Version>::if_known(cuda_of_name(record.name), record.folder);
    if (!requirements_of(*inventory.host, record, "ctk").empty())
        cupy.with_libraries = record.name + "[ctk]==" + record.version;
    found.steps = (inventory.host->is_windows() ? cupy_dll_loads : cupy_loads)(inventory, catalog, cupy);
    return found;
}

}  // namespace cuwhy::gather
