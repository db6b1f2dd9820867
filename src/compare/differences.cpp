#include "compare/differences.h"

#include "base/text.h"
#include "model/json_names.h"

namespace cuwhy::compare {
namespace {

/// Something that a machine is known to have; or, with an empty value, known to lack.
struct Trait {
    std::string key;
    Message label;
    std::string value;
    bool matters = true;
};
using Traits = std::vector<Trait>;

/// `2 x GeForce RTX 3090, Tesla T4`
std::string counted(const std::vector<std::string>& names) {
    std::map<std::string, int> counts;
    for (const auto& name : names) ++counts[name];
    std::vector<std::string> parts;
    for (const auto& [name, count] : counts) parts.push_back((count == 1 ? "" : std::to_string(count) + " x ") + name);
    return join(parts, ", ");
}

void add_gpu_traits(const Facts& facts, Traits& traits) {
    std::vector<std::string> names;
    std::vector<std::string> modes;
    for (const auto& gpu : facts.gpus.value_or()) {
        names.push_back(gpu.name.empty() ? gpu.capability.value_or().sm() : gpu.name);
        if (gpu.use.mode != GpuUse::Mode::shared) modes.emplace_back(json_name(gpu.use.mode));
        if (gpu.use.mig_instances) modes.push_back("MIG (" + std::to_string(gpu.use.mig_instances->size()) + ")");
    }
    if (!facts.gpus.is_unknown()) traits.push_back({"gpus", msg("GPU"), counted(names)});
    if (facts.gpus && !facts.hearsay) traits.push_back({"gpus:mode", msg("Mode"), counted(modes)});
}

void add_driver_traits(const Driver& driver, Traits& traits) {
    if (!driver.version.is_unknown()) traits.push_back({"driver", msg("Driver"), driver.version.value_or().text()});
    if (driver.libcuda.outcome != DriverCall::Outcome::not_tried) {
        const DriverCall& call = driver.libcuda;
        const bool was_refused = call.outcome == DriverCall::Outcome::refused;
        traits.push_back({"driver:cuda", verbatim("cuInit"),
                          was_refused     ? "error " + std::to_string(call.code)
                          : call.failed() ? json_name(call.outcome)
                                          : "ok"});
    }
    if (driver.kernel.is_open_module)
        traits.push_back(
            {"driver:module", verbatim("nvidia.ko"), *driver.kernel.is_open_module ? "open" : "proprietary"});
    if (!driver.kernel.release.empty())
        traits.push_back({"driver:kernel", verbatim("Linux"), driver.kernel.release, false});
}

void add_system_traits(const Facts& facts, Traits& traits) {
    const System& system = facts.system;
    if (system.os) traits.push_back({"os", verbatim("OS"), json_name(*system.os)});
    if (system.arch) traits.push_back({"os:arch", verbatim("CPU"), *system.arch});
    if (system.distribution) traits.push_back({"os:distribution", msg("Distribution"), *system.distribution, false});
    if (system.glibc) traits.push_back({"os:glibc", verbatim("glibc"), system.glibc->text(), false});
    if (facts.hearsay) return;
    traits.push_back({"os:container", msg("Container"), system.container ? "yes" : "", false});
}

void add_python_traits(const Facts& facts, Traits& traits) {
    if (facts.python.is_absent()) traits.push_back({"python", verbatim("Python"), ""});
    if (const auto version = facts.python_version()) {
        traits.push_back(
            {"python", verbatim("Python"), version->series().text() + (facts.python->free_threaded ? "t" : "")});
        if (version->size() > 2) traits.push_back({"python:patch", verbatim("Python"), version->text(), false});
    }
    for (const auto& package : facts.packages.value_or()) {
        // A text and a machine do not agree on whether PyPI's build has a local tag.
        auto version = package.version.value_or().text();
        if (package.name == "torch" && package.cuda && package.cuda->size() > 1) {
            version += "+" + variant_of_cuda(*package.cuda);
        } else if (package.name == "torch" || package.variant() == "cpu") {
            version = package.version_text();
        }
        if (package.version) traits.push_back({"package:" + package.name, verbatim(package.name), version});
    }
}

void add_toolkit_traits(const Facts& facts, Traits& traits) {
    const Toolkit* toolkit = facts.compiling_toolkit();
    if (toolkit == nullptr && !facts.toolkits.empty()) toolkit = &facts.toolkits.front();
    // PyTorch brings its own CUDA. The other frameworks may take a toolkit's.
    const bool is_used = std::ranges::any_of(facts.packages.value_or(), [](const Package& package) {
        return package.is_framework() && package.name != "torch" && package.backend.is(Backend::cuda);
    });
    if (toolkit != nullptr || !facts.hearsay)
        traits.push_back({"toolkit", verbatim("CUDA Toolkit"),
                          toolkit == nullptr ? "" : toolkit->version.value_or().text(), is_used});
}

void add_variable_traits(const Facts& facts, Traits& traits) {
    if (facts.hearsay || !facts.linking.variables_known) return;
    for (const std::string name :
         {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH", "LD_PRELOAD",
          "PYTHONPATH", "TORCH_CUDA_ARCH_LIST", "XLA_FLAGS"}) {
        const auto* set = facts.variable(name);
        auto value = set == nullptr ? "" : set->empty() ? "\"\"" : *set;
        // Every machine has UUIDs of its own.
        if (value.starts_with("GPU-") || value.starts_with("MIG-"))
            value = counted(std::vector<std::string>(words(value, ",").size(), "UUID"));
        traits.push_back({"variable:" + name, verbatim(name), value, name == "CUDA_VISIBLE_DEVICES"});
    }
}

Traits traits_of(const Facts& facts) {
    Traits traits;
    add_gpu_traits(facts, traits);
    add_driver_traits(facts.driver, traits);
    add_system_traits(facts, traits);
    add_python_traits(facts, traits);
    add_toolkit_traits(facts, traits);
    add_variable_traits(facts, traits);
    return traits;
}

/// A machine's list of packages is whole, and a text's is not.
void add_packages_it_lacks(const Facts& facts, const Traits& others, Traits& traits) {
    if (facts.hearsay || (!facts.packages && !facts.python.is_absent())) return;
    for (const auto& other : others) {
        if (other.key.starts_with("package:") && facts.package(after(other.key, ":")) == nullptr)
            traits.push_back({other.key, other.label, ""});
    }
}

}  // namespace

std::vector<Difference> differences(const Facts& one, const Facts& other) {
    auto ones = traits_of(one);
    auto others = traits_of(other);
    add_packages_it_lacks(one, others, ones);
    add_packages_it_lacks(other, ones, others);
    std::vector<Difference> found;
    const auto differs = [&](std::string_view key) {
        return std::ranges::find(found, key, &Difference::key) != found.end();
    };
    for (const auto& trait : ones) {
        const auto twin = std::ranges::find(others, trait.key, &Trait::key);
        if (twin == others.end() || twin->value == trait.value || (trait.key == "python:patch" && differs("python")))
            continue;
        found.push_back({trait.key, trait.label, trait.value, twin->value, trait.matters || twin->matters});
    }
    // Another PyTorch brings other libraries, and that is one difference.
    const bool torch_differs = differs("package:torch");
    for (auto& difference : found)
        difference.matters &= !(torch_differs && difference.key.starts_with("package:nvidia-"));
    return found;
}

std::string fingerprint(const Facts& facts) {
    std::vector<std::string> lines;
    for (const auto& trait : traits_of(facts)) {
        if (trait.matters) lines.push_back(trait.key + "=" + trait.value);
    }
    std::ranges::sort(lines);
    return join(lines, "\n");
}

Facts with_part_of(Facts facts, const Facts& other, std::string_view key) {
    const auto part = before(key, ":");
    const std::string name(after(key, ":"));
    if (key == "gpus") facts.gpus = other.gpus;
    if (key == "gpus:mode" && facts.gpus && other.gpus) {
        for (auto& gpu : *facts.gpus) gpu.use = other.gpus->front().use;
    }
    if (key == "driver" || key == "driver:module") facts.driver = other.driver;
    if (key == "os" || key == "os:arch" || key == "os:container") facts.system = other.system;
    if (key == "python") facts.python = other.python;
    if (key == "toolkit") facts.toolkits = other.toolkits;
    if (part == "variable") facts.variables.erase(name);
    if (part == "variable" && other.variable(name) != nullptr) facts.variables[name] = *other.variable(name);
    if (part != "package" || !facts.packages) return facts;

    std::erase_if(*facts.packages, [&](const Package& package) { return package.name == name; });
    if (const Package* package = other.package(name)) facts.packages->push_back(*package);
    // The files come with the package.
    if (name.starts_with("nvidia-")) facts.linking = other.linking;
    return facts;
}

}  // namespace cuwhy::compare
