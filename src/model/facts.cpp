#include "model/facts.h"

#include "base/text.h"

namespace cuwhy {
namespace {

/// Where a program runs: it belongs with the GPUs that were seen from there.
void copy_place(const Facts& from, Facts& to) {
    to.system.container = from.system.container;
    to.system.jetson = from.system.jetson;
    to.system.slurm = from.system.slurm;
    to.system.amd_gpu = from.system.amd_gpu;
    to.variables.insert(from.variables.begin(), from.variables.end());
}

void merge_system(System& stronger, const System& weaker) {
    const bool other_os = stronger.os && weaker.os && *stronger.os != *weaker.os;
    stronger.os.fill_from(weaker.os);
    if (other_os) {
        stronger.arch.fill_from({"x86_64", stronger.os.source()});
        return;
    }
    stronger.arch.fill_from(weaker.arch);
    stronger.glibc.fill_from(weaker.glibc);
    stronger.distribution.fill_from(weaker.distribution);
}

void merge_python(Fact<Python>& stronger, const Fact<Python>& weaker) {
    if (!stronger || !weaker) {
        stronger.fill_from(weaker);
        return;
    }
    // A version alone replaces only the version.
    if (!stronger->executable.empty()) return;
    const Python named = *stronger;
    stronger = weaker;
    if (!named.version) return;
    stronger->version = named.version;
    stronger->free_threaded = named.free_threaded;
}

}  // namespace

const Package* Facts::package(std::string_view name) const {
    if (!packages) return nullptr;
    const auto found = std::ranges::find(*packages, name, &Package::name);
    return found == packages->end() ? nullptr : &*found;
}

const std::string* Facts::variable(std::string_view name) const {
    const auto found = variables.find(name);
    return found == variables.end() ? nullptr : &found->second;
}

std::optional<Version> Facts::python_version() const { return python ? python->version.value() : std::nullopt; }

std::vector<Unknown> unknowns(const Facts& facts) {
    std::vector<Unknown> list;
    const auto note = [&](std::string name, const auto& fact) {
        if (fact.is_unknown() && !fact.why().empty()) list.push_back({std::move(name), fact.why()});
    };
    note("gpus", facts.gpus);
    for (const auto& gpu : facts.gpus.value_or()) note("gpus.compute_capability", gpu.capability);
    note("driver", facts.driver.version);
    note("python", facts.python);
    if (facts.python) note("python.version", facts.python->version);
    note("packages", facts.packages);
    for (const auto& package : facts.packages.value_or()) {
        note(package.name + ".version", package.version);
        note(package.name + ".cuda", package.backend);
        note(package.name + ".architectures", package.targets);
        for (const auto& library : package.libraries) note(package.name + ".libraries", library.code);
    }
    for (const auto& toolkit : facts.toolkits) note("toolkits", toolkit.version);
    append(list, facts.unread);
    return list;
}

Facts merge(Facts stronger, const Facts& weaker) {
    merge_system(stronger.system, weaker.system);
    if (stronger.gpus) {
        // Other GPUs mean another machine: the driver, the place and the device variables do not carry over.
        if (const auto* python_path = weaker.variable("PYTHONPATH"))
            stronger.variables.emplace("PYTHONPATH", *python_path);
    } else {
        stronger.gpus = weaker.gpus;
        copy_place(weaker, stronger);
        if (!stronger.driver.version) stronger.driver = weaker.driver;
    }
    merge_python(stronger.python, weaker.python);
    stronger.packages.fill_from(weaker.packages);
    append(stronger.toolkits, weaker.toolkits);
    append(stronger.other_pythons, weaker.other_pythons);
    append(stronger.unread, weaker.unread);
    stronger.uv_on_path = stronger.uv_on_path || weaker.uv_on_path;
    return stronger;
}

}  // namespace cuwhy
