#include "base/path.h"
#include "base/text.h"
#include "files/code.h"
#include "gather/frameworks/common.h"

namespace cuwhy::gather {

std::optional<FoundFramework> read_onnxruntime(const Inventory& inventory, const catalog::Catalog& /*catalog*/) {
    const Host& host = *inventory.host;
    const auto module = inventory.search_path.find("onnxruntime");
    if (!module) return std::nullopt;
    const auto records = records_of(inventory, *module, {"onnxruntime"});
    const auto gpu = std::ranges::find(records, "onnxruntime-gpu", &Distribution::name);
    const auto plain = std::ranges::find(records, "onnxruntime", &Distribution::name);
    if (gpu == records.end() && plain == records.end()) return std::nullopt;
    const Distribution& record = **(gpu == records.end() ? plain : gpu);
    FoundFramework found{package_of(inventory, Framework::onnxruntime, *module, record)};
    Package& runtime = found.package;

    const auto folder = path::join(module->folder, "capi");
    const auto provider =
        path::join(folder, host.is_windows() ? "onnxruntime_providers_cuda.dll" : "libonnxruntime_providers_cuda.so");
    // Both write the same files, so the module that is there is that of the one that came last.
    const auto binding = module_like(host, folder, "onnxruntime_pybind11_state");
    const auto is_its_own = [&](const Distribution& one) {
        const auto files = listed_libraries(host, one);
        const auto listed = std::ranges::find(files, binding, &ListedFile::path);
        return listed != files.end() && listed->is_intact(host);
    };
    if (gpu != records.end() && plain != records.end() && is_its_own(**plain) && !is_its_own(**gpu)) {
        runtime.overwritten_by = "onnxruntime";
        runtime.backend = {Backend::cpu, binding};
        return found;
    }
    const auto needed = files::read_needed(host, provider);
    runtime.backend = {gpu == records.end() && needed.is_absent() ? Backend::cpu : Backend::cuda, record.folder};
    if (needed.is_unknown()) found.unread.push_back({runtime.name + ".libraries", needed.why()});
    if (!needed) return found;
    runtime.cuda = files::cuda_of_runtime(*needed, provider);
    // It chooses among its kernels, so only "none fits" counts against it.
    const auto targets = targets_in_any_part(files::read_runnable_code(host, provider).value_or());
    if (!targets.empty()) runtime.targets = {targets, provider};
    if (!requirements_of(host, record, "cuda").empty())
        runtime.with_libraries = record.name + "[cuda,cudnn]==" + record.version;
    if (host.is_windows()) {
        if (!binding.empty()) found.steps.push_back(dll_step(inventory, binding, Need::start, false));
        found.steps.push_back(dll_step(inventory, provider, Need::gpu, true));
        return found;
    }
    found.steps = {{.choices = {path::join(folder, "libonnxruntime_providers_shared.so")}, .need = Need::nothing},
                   {.choices = {provider}, .need = Need::gpu}};
    return found;
}

}  // namespace cuwhy::gather
