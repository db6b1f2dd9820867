#include <algorithm>

#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/detector.h"

/// What the GPU package in view asks of its environment.
namespace cuwhy::diagnose {
namespace {

/// How what is installed falls short of a requirement: it is `absent`, `older` or `newer`. Empty where it does not, or
/// only by a patch release, which keeps its binary interface.
const char* shortfall(const Package* installed, const VersionRange& range) {
    if (installed == nullptr) return "absent";
    if (!installed->version || range.admits(installed->version->release())) return "";
    const auto least = range.pin() ? range.pin() : range.floor();
    if (range.pin() && range.pin().value_or(Version{}).series() == installed->version->series()) return "";
    return least && installed->version->series() < least->series() ? "older" : "newer";
}

/// What the GPU package in view asks of PyTorch and of other GPU packages.
Leads unmet_requirement(const Situation& situation) {
    const Package* package = situation.framework;
    if (package == nullptr || !package->is_gpu_package) return {};
    const auto* file = situation.catalog.package(package->name);
    auto requirements = package->requirements;
    if (package->needs_torch) requirements.insert(requirements.begin(), {"", "torch", *package->needs_torch});
    Leads leads;
    for (const auto& [by, name, range, is_optional] : requirements) {
        const Package* other = situation.facts.package(name);
        const std::string_view lack = shortfall(other, range);
        const bool is_its_base =
            name == "torch" || (file != nullptr && (file->runs_on == name || file->has_part(name)));
        // The loader tells whether NVIDIA's wheels matter.
        if (lack.empty() || name.starts_with("nvidia-") || (other == nullptr && !is_its_base)) continue;
        // An engine has its kernels in other packages, which are compiled for the PyTorch that it pins.
        const bool pins_its_kernels = file != nullptr && file->decides_torch && range.pin();
        const bool is_compiled_for_it = name == "torch" ? package->extends_torch || pins_its_kernels
                                                        : !is_its_base && range.pin() && !other->libraries.empty();
        leads.push_back({{{"shortfall", std::string(lack)},
                          {"other", other == nullptr ? Value(name) : package_value(*other)},
                          {"other_version", other == nullptr ? "" : other->version_text()},
                          {"other_is_prerelease", other != nullptr && other->version.value_or().is_prerelease()},
                          {"requirement", name + range.text()},
                          {"is_compiled_for_it", is_compiled_for_it},
                          {"has_stable_abi", package->has_stable_abi && package->unresolved.empty()},
                          {"is_for_another_cuda", name == "torch" && situation.is_for_another_cuda}}});
        if (name == "torch") return leads;
    }
    return leads;
}

/// Where it also asks for another release of PyTorch, that is the root.
Leads other_cuda_than_torch(const Situation& situation) {
    if (!situation.is_for_another_cuda) return {};
    const Package& package = *situation.framework;
    const Package* torch = situation.facts.package("torch");
    if (package.needs_torch && *shortfall(torch, *package.needs_torch) != '\0') return {};
    return {Lead{{{"other", package_value(*torch)}, {"theirs", *package.cuda}, {"ours", *torch->cuda}}}};
}

/// What decides where a compiler and Python.h come from.
Values c_tools_around(const Situation& situation, const Symptom& /*symptom*/) {
    const System& system = situation.facts.system;
    const Python& python = situation.facts.python.value_or();
    auto like = system.related_distributions;
    if (system.distribution) like.push_back(*system.distribution);
    return {{"like", like}, {"is_conda", python.kind == Python::Kind::conda}};
}

/// What the package in view compiles with as it runs, and does not find.
Leads missing_c_tools(const Situation& situation) {
    const Package* package = situation.framework;
    const auto* file =
        package != nullptr && package->is_gpu_package ? situation.catalog.package(package->name) : nullptr;
    if (file == nullptr || !situation.facts.python) return {};
    const Python& python = *situation.facts.python;
    const bool lacks_compiler =
        includes(file->compiles_as_it_runs, catalog::kCCompiler) && python.c_compiler.is_absent();
    const bool lacks_header = includes(file->compiles_as_it_runs, catalog::kPythonHeaders) && python.header.is_absent();
    if (!lacks_compiler && !lacks_header) return {};
    // One package speaks for all: the first that was installed for the GPU.
    const Package* speaker = nullptr;
    for (const auto& other : *situation.facts.packages) {
        const auto* its_file = other.is_gpu_package ? situation.catalog.package(other.name) : nullptr;
        if (its_file == nullptr ||
            !includes(its_file->compiles_as_it_runs, lacks_compiler ? catalog::kCCompiler : catalog::kPythonHeaders))
            continue;
        if (speaker == nullptr || (is_incidental(*speaker, situation) && !is_incidental(other, situation)))
            speaker = &other;
    }
    if (speaker != package) return {};
    Lead lead{c_tools_around(situation, {})};
    lead.values.insert({{"lacks_compiler", lacks_compiler}, {"lacks_header", lacks_header}});
    return {lead};
}

}  // namespace

std::vector<Detector> gpu_package_detectors() {
    return {{"unmet-requirement",
             "shortfall other other_version other_is_prerelease requirement is_compiled_for_it has_stable_abi "
             "is_for_another_cuda",
             unmet_requirement},
            {"other-cuda-than-torch", "other theirs ours", other_cuda_than_torch},
            {"missing-c-tools", "lacks_compiler lacks_header like is_conda", missing_c_tools, c_tools_around}};
}

}  // namespace cuwhy::diagnose
