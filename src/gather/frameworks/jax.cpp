#include "base/path.h"
#include "base/text.h"
#include "gather/frameworks/common.h"

namespace cuwhy::gather {
namespace {

const Distribution* plugin_of(const Inventory& inventory, std::string_view prefix) {
    const Distribution* newest = nullptr;
    for (const auto& record : inventory.distributions) {
        if (record.name.starts_with(prefix) && record.name.ends_with("-plugin") &&
            (newest == nullptr || record.name > newest->name))
            newest = &record;
    }
    return newest;
}

/// Lines such as `_load("cublas", ["libcublas.so.12", "libcublasLt.so.12"])`.
std::vector<LoadStep> plugin_preloads(const Inventory& inventory, const std::string& plugin_file) {
    const auto source = inventory.host->text_of(plugin_file);
    std::vector<LoadStep> steps;
    for (const auto line : words(source, "\n")) {
        const auto pieces = words(line, " \"'(),[]");
        for (size_t index = 2; index < pieces.size() && pieces[0] == "_load"; ++index)
            steps.push_back({.choices = wheel_copies(inventory, pieces[1], 0, pieces[index]), .need = Need::nothing});
    }
    return steps;
}

/// As it starts, the plugin asks each library for its version, and gives up the GPU if one is missing or too old.
std::vector<LoadStep> jax_loads(const Inventory& inventory, const catalog::Catalog& catalog, const Distribution& plugin,
                                const Version& cuda) {
    const auto major = cuda.first(1).text();
    const auto checker = path::join(plugin.entry, "jax_cuda" + major + "_plugin/_versions.so");
    if (!inventory.host->exists(checker)) return {};
    auto steps = plugin_preloads(inventory, path::join(plugin.entry, "jax_plugins/xla_cuda" + major + "/__init__.py"));
    steps.push_back({.choices = {checker}, .need = Need::gpu});
    const auto least = least_cudnn(requirements_of(*inventory.host, plugin, "with-cuda"));
    std::vector<std::string> names{"libcupti.so." + major};
    for (const auto* part : {"cudart", "cublas", "cufft", "cusolver", "cusparse"})
        names.push_back(library_name(*inventory.host, catalog, part, cuda));
    if (least) names.push_back("libcudnn.so." + least->first(1).text());
    for (const auto& name : names) {
        if (!name.empty()) steps.push_back({.choices = {name}, .need = Need::gpu, .caller = checker});
    }
    if (least) steps.push_back(cudnn_core_step(*least, Need::gpu));
    return steps;
}

}  // namespace

/// jaxlib has the compiled code, so its version is the one that counts.
std::optional<FoundFramework> read_jax(const Inventory& inventory, const catalog::Catalog& catalog) {
    const auto module = inventory.search_path.find("jaxlib");
    const Distribution* record = inventory.distribution("jaxlib");
    if (!module || record == nullptr || !inventory.search_path.find("jax")) return std::nullopt;
    FoundFramework found{package_of(inventory, Framework::jax, *module, *record)};
    Package& jax = found.package;
    jax.name = "jax";
    jax.has_xla_tools = has_xla_tools(inventory);
    const Distribution* plugin = plugin_of(inventory, "jax-cuda");
    // Until 0.4.30, CUDA could be inside jaxlib: 0.4.13+cuda12.cudnn89.
    const auto major = Version::parse_leading(
        plugin != nullptr ? after(plugin->name, "cuda") : after(before(jax.version.value_or().local(), "."), "cuda"));
    const auto source = (plugin != nullptr ? plugin : record)->folder;
    const CondaRecord* conda = inventory.conda_record("jaxlib");
    if (major) {
        jax.backend = {Backend::cuda, source};
        // A tag may also be cuda111.
        jax.cuda = {{(*major)[0] >= 100 ? (*major)[0] / 10 : (*major)[0]}, source};
    } else if (plugin_of(inventory, "jax-rocm") != nullptr) {
        jax.backend = {Backend::rocm, source};
    } else {
        const bool has_own_kernels = !module_like(*inventory.host, path::join(module->folder, "cuda"), "_").empty();
        const bool has_cuda = has_own_kernels || (conda != nullptr && conda->build.starts_with("cuda"));
        jax.backend = {has_cuda ? Backend::cuda : Backend::cpu, source};
    }
    if (plugin == nullptr || !jax.cuda) return found;
    if (jax.installer != Installer::conda) jax.with_libraries = "jax[cuda" + jax.cuda->text() + "]==" + record->version;
    jax.cudnn = installed_cudnn(inventory, *jax.cuda);
    found.steps = jax_loads(inventory, catalog, *plugin, *jax.cuda);
    return found;
}

}  // namespace cuwhy::gather
