#include "model/facts.h"

#include "base/text.h"

namespace cuwhy {
namespace {

/// Where a program runs: it belongs with the GPUs that were seen from there.
void copy_place(const Facts& from, Facts& to) {
    to.system.container = from.system.container;
    to.system.container_kind = from.system.container_kind;
    to.system.address_limit = from.system.address_limit;
    to.system.jetson = from.system.jetson;
    to.system.slurm = from.system.slurm;
    to.system.amd_gpu = from.system.amd_gpu;
}

bool belongs_to_the_place(std::string_view variable) {
    return variable == "CUDA_VISIBLE_DEVICES" || variable == "CUDA_DEVICE_ORDER" || variable.starts_with("SLURM_") ||
           variable == "PBS_JOBID" || variable == "LSB_JOBID" || variable == "SGE_TASK_ID" ||
           variable.starts_with("NVIDIA_") || variable.starts_with("CUDA_MPS_");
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
    if (!stronger.distribution) {
        stronger.related_distributions = weaker.related_distributions;
        stronger.release = weaker.release;
        stronger.is_an_image = weaker.is_an_image;
    }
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

void merge_packages(Facts& stronger, const Facts& weaker) {
    const auto named = stronger.packages;
    if (!named || !weaker.packages) {
        stronger.packages.fill_from(weaker.packages);
        return;
    }
    for (const auto& package : *weaker.packages) {
        if (std::ranges::find(*named, package.name, &Package::name) == named->end())
            stronger.packages->push_back(package);
    }
    std::ranges::stable_partition(*stronger.packages, [](const Package& package) { return package.name == "torch"; });
}

/// True when the text adds nothing to the machine's version.
bool agrees(const Fact<Version>& said, const Fact<Version>& found, const std::string& name, Facts& text) {
    if (!said || !found) return !said;
    const bool same_tag = said->local().empty() || found->local().empty() || said->local() == found->local();
    if (same_tag && (found->starts_with(*said) || said->starts_with(*found))) return true;
    text.conflicts.push_back({name + " " + said->full_text(), name + " " + found->full_text()});
    return false;
}

}  // namespace

const Package* Facts::package(std::string_view name) const {
    if (!packages) return nullptr;
    const auto found = std::ranges::find(*packages, name, &Package::name);
    return found == packages->end() ? nullptr : &*found;
}

const Symptom* Facts::saw(std::string_view id) const {
    const auto found = std::ranges::find(symptoms, id, &Symptom::id);
    return found == symptoms.end() ? nullptr : &*found;
}

const std::string* Facts::variable(std::string_view name) const {
    const auto found = variables.find(name);
    return found == variables.end() ? nullptr : &found->second;
}

std::optional<Version> Facts::python_version() const { return python ? python->version.value() : std::nullopt; }

const Toolkit* Facts::compiling_toolkit() const {
    const auto is_set = [&](std::string_view name) { return variable(name) != nullptr && !variable(name)->empty(); };
    for (const auto choice : {&Toolkit::is_home, &Toolkit::on_path, &Toolkit::is_default}) {
        const auto found = std::ranges::find_if(toolkits, choice);
        if (found != toolkits.end()) return &*found;
        // A variable that leads nowhere is not passed over.
        if (is_set("CUDA_HOME") || is_set("CUDA_PATH")) break;
    }
    return nullptr;
}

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
    if (facts.build_tools) note("compiler", facts.build_tools->compiler);
    if (facts.build_tools && facts.build_tools->compiler) note("compiler", facts.build_tools->compiler->version);
    for (const auto& [path, file] : facts.linking.files) note("libraries", file);
    const auto& cache = facts.linking.cache;
    if (!cache.empty()) note("libraries", cache.begin()->second);
    append(list, facts.unread);
    return list;
}

Facts without_what_is_known(Facts text, const Facts& machine) {
    const auto here = machine.gpus.value_or();
    const auto is_here = [&](const Gpu& said) {
        return !said.capability ||
               std::ranges::any_of(here, [&](const Gpu& gpu) { return gpu.capability.is(*said.capability); });
    };
    if (text.gpus && !machine.gpus.is_unknown()) {
        const auto other = std::ranges::find_if_not(*text.gpus, is_here);
        const auto label = [](const Gpu& gpu) { return gpu.name.empty() ? gpu.capability.value_or().sm() : gpu.name; };
        if (other != text.gpus->end())
            text.conflicts.push_back({label(*other), here.empty() ? "no NVIDIA GPU" : label(here.front())});
        if (other == text.gpus->end()) text.gpus = {};
    }
    if (agrees(text.driver.version, machine.driver.version, "driver", text) && !text.gpus && machine.driver.version)
        text.driver = {};
    if (text.python && machine.python && agrees(text.python->version, machine.python->version, "Python", text))
        text.python = {};
    if (text.packages) {
        std::erase_if(*text.packages, [&](const Package& said) {
            const Package* found = machine.package(said.name);
            return found != nullptr && agrees(said.version, found->version, said.name, text);
        });
    }
    // A passing mention is a poor guide to the system or the toolkits, and the machine is a good one.
    if (!text.gpus) text.system = {};
    if (!machine.toolkits.empty()) text.toolkits.clear();
    return text;
}

Facts merge(Facts stronger, const Facts& weaker) {
    merge_system(stronger.system, weaker.system);
    // Other GPUs mean another machine: the driver, the place and the device variables do not carry over.
    for (const auto& variable : weaker.variables) {
        if (!stronger.gpus || !belongs_to_the_place(variable.first)) stronger.variables.insert(variable);
    }
    if (!stronger.gpus) {
        stronger.gpus = weaker.gpus;
        copy_place(weaker, stronger);
        // That the present driver supports a GPU says nothing of another.
        if (stronger.driver.supposed && stronger.gpus) {
            for (auto& gpu : *stronger.gpus) gpu.driven = false;
        }
        if (!stronger.driver.version) stronger.driver = weaker.driver;
    }
    merge_python(stronger.python, weaker.python);
    // What the loader does here says nothing of another system, or of packages that a text names.
    stronger.linking = weaker.linking;
    std::erase_if(stronger.linking.plans, [&](const LoadPlan& plan) {
        return stronger.system.os.is(Os::windows) != weaker.linking.setup.is_windows() ||
               stronger.system.os.is(Os::macos) || stronger.package(plan.package) != nullptr;
    });
    stronger.build_tools = weaker.build_tools;
    merge_packages(stronger, weaker);
    append(stronger.dependences, weaker.dependences);
    append(stronger.toolkits, weaker.toolkits);
    append(stronger.other_pythons, weaker.other_pythons);
    append(stronger.unread, weaker.unread);
    append(stronger.symptoms, weaker.symptoms);
    append(stronger.conflicts, weaker.conflicts);
    stronger.hearsay = weaker.hearsay;
    stronger.uv_on_path = stronger.uv_on_path || weaker.uv_on_path;
    return stronger;
}

}  // namespace cuwhy
