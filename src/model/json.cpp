#include "model/json.h"

#include <nlohmann/json.hpp>

#include "model/json_names.h"

namespace cuwhy {
namespace {

void put(Json& object, const char* key, const std::string& text) {
    if (!text.empty()) object[key] = text;
}
void put(Json& object, const char* key, const Fact<std::string>& fact) { put(object, key, fact.value_or()); }
void put(Json& object, const char* key, const Fact<Version>& fact) { put(object, key, fact.value_or().text()); }
void put_flag(Json& object, const char* key, bool flag) {
    if (flag) object[key] = true;
}
void put_targets(Json& object, const CodeSet& code) {
    object["cubins"] = target_names(code, Target::Kind::cubin);
    object["ptx"] = target_names(code, Target::Kind::ptx);
}

template <class T>
Json each(const std::vector<T>& values, Json (*convert)(const T&)) {
    Json list = Json::array();
    for (const auto& value : values) list.push_back(convert(value));
    return list;
}

Json system_json(const System& system) {
    Json object = Json::object();
    if (system.os) object["family"] = json_name(*system.os);
    put(object, "arch", system.arch);
    put(object, "glibc", system.glibc);
    put(object, "distribution", system.distribution);
    put_flag(object, "container", system.container);
    put_flag(object, "jetson", system.jetson);
    return object;
}

void put_call(Json& object, const char* key, const DriverCall& call) {
    if (call.outcome == DriverCall::Outcome::not_tried) return;
    object[key]["outcome"] = json_name(call.outcome);
    if (call.outcome != DriverCall::Outcome::answered) put(object[key], "function", call.function);
    if (call.outcome == DriverCall::Outcome::refused) object[key]["code"] = call.code;
}

Json gpu_json(const Gpu& gpu) {
    Json object = Json::object();
    put(object, "name", gpu.name);
    if (gpu.capability) object["compute_capability"] = gpu.capability->text();
    put(object, "source", gpu.source);
    put(object, "uuid", gpu.uuid);
    put(object, "pci_address", gpu.pci_address);
    put(object, "pci_id", gpu.pci_id);
    put(object, "kernel_driver", gpu.kernel_driver);
    if (gpu.ordinal) object["cuda_ordinal"] = *gpu.ordinal;
    if (gpu.use.mode != GpuUse::Mode::shared)
        object["mode"] = gpu.use.mode == GpuUse::Mode::exclusive ? "exclusive" : "prohibited";
    if (gpu.use.total_memory) object["memory_mib"] = {{"total", *gpu.use.total_memory}, {"used", gpu.use.used_memory}};
    if (gpu.use.mig_instances) object["mig_instances"] = *gpu.use.mig_instances;
    put_call(object, "probe", gpu.probe);
    return object;
}

Json driver_json(const Driver& driver) {
    Json object = Json::object();
    put(object, "version", driver.version);
    put(object, "cuda", driver.cuda);
    put(object, "source", driver.version.source());
    put(object, "kernel_module", driver.kernel_module);
    if (driver.kernel.is_open_module) object["open_module"] = *driver.kernel.is_open_module;
    if (driver.libraries) object["library"] = driver.libraries->front().real_path;
    put_call(object, "nvml", driver.nvml);
    put_call(object, "libcuda", driver.libcuda);
    return object;
}

Json python_json(const Python& python) {
    Json object = Json::object();
    put(object, "version", python.version);
    put(object, "source", python.version.source());
    put_flag(object, "free_threaded", python.free_threaded);
    if (python.executable.empty()) return object;
    object["executable"] = python.executable;
    object["kind"] = json_name(python.kind);
    put(object, "prefix", python.prefix);
    object["search_path"] = python.search_path;
    if (python.project) object["project"] = python.project->folder;
    return object;
}

Json library_json(const Library& library) {
    Json object{{"path", library.path}};
    if (library.code) put_targets(object, targets_in_any_part(*library.code));
    return object;
}

Json package_json(const Package& package) {
    Json object{{"name", package.name}};
    put(object, "version", package.version);
    put(object, "framework", std::string(name_of(package.framework)));
    put(object, "variant", package.variant());
    put(object, "source", package.version.source());
    if (package.backend) object["backend"] = json_name(*package.backend);
    put(object, "cuda", package.cuda);
    put(object, "cudnn", package.cudnn);
    if (package.targets) put_targets(object, *package.targets);
    put(object, "location", package.folder);
    if (!package.folder.empty()) object["site"] = json_name(package.site);
    if (package.installer) object["installer"] = json_name(*package.installer);
    put(object, "conda_build", package.conda_build);
    if (!package.libraries.empty()) object["libraries"] = each(package.libraries, library_json);
    return object;
}

Json symptom_json(const Symptom& symptom) {
    Json object{{"id", symptom.id}, {"text", symptom.text}, {"count", symptom.count}};
    if (symptom.line > 0) object["line"] = symptom.line;
    if (symptom.frame) object["frame"] = {{"file", symptom.frame->file}, {"line", symptom.frame->line}};
    return object;
}

Json toolkit_json(const Toolkit& toolkit) {
    Json object = Json::object();
    put(object, "version", toolkit.version);
    put(object, "path", toolkit.path);
    put(object, "cudnn", toolkit.cudnn);
    put_flag(object, "on_path", toolkit.on_path);
    if (toolkit.path.empty()) return object;
    put_flag(object, "cuda_home", toolkit.is_home);
    put_flag(object, "on_library_path", !toolkit.library_path_entries.empty());
    put_flag(object, "default", toolkit.is_default);
    put_flag(object, "nvcc", toolkit.has_nvcc);
    put(object, "origin", name_of(toolkit.origin));
    put(object, "module", toolkit.module);
    return object;
}

}  // namespace

Json facts_json(const Facts& facts) {
    Json object{{"os", system_json(facts.system)}};
    if (!facts.gpus.is_unknown()) object["gpus"] = each(facts.gpus.value_or(), gpu_json);
    if (auto driver = driver_json(facts.driver); !driver.empty()) object["driver"] = std::move(driver);
    if (facts.python) object["python"] = python_json(*facts.python);
    if (!facts.packages.is_unknown()) object["packages"] = each(facts.packages.value_or(), package_json);
    object["toolkits"] = each(facts.toolkits, toolkit_json);
    if (!facts.symptoms.empty()) object["symptoms"] = each(facts.symptoms, symptom_json);
    return object;
}

}  // namespace cuwhy
