#include "gather/pythons.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::gather {
namespace {

/// `./venv (VS Code)`, `~/miniconda3/envs/torch`, `/usr/bin/python3`
std::string name_for(const Host& host, const FoundPython& found, const Python& python) {
    auto name = python.kind == Python::Kind::standalone ? found.executable : python.prefix;
    const std::string separator = host.is_windows() ? "\\" : "/";
    for (const auto& [folder, sign] : {std::pair(host.working_folder(), "."), std::pair(host.home(), "~")}) {
        if (!folder.empty() && !path::is_top(folder) && name != folder && path::is_inside(name, folder))
            name = sign + separator + path::below(name, folder);
    }
    return found.roles.empty() ? name : name + " (" + join(found.roles, ", ") + ")";
}

/// conda's activation can set it, and cuwhy sees only this shell's.
bool activation_sets_library_path(const Host& host, const std::string& prefix) {
    if (host.variable("CONDA_PREFIX") == prefix) return false;
    auto files = host.entries(path::join(prefix, "etc/conda/activate.d"));
    files.push_back(path::join(prefix, "conda-meta/state"));
    return std::ranges::any_of(files,
                               [&](const auto& file) { return contains(host.text_of(file), "LD_LIBRARY_PATH"); });
}

}  // namespace

void forget_askers_devices(const Host& asker, Facts& facts) {
    constexpr int kNoDevice = 100;
    const auto is_alike = [&](const char* name) {
        const auto* value = facts.variable(name);
        return asker.variable(name) == (value == nullptr ? std::nullopt : std::optional(*value));
    };
    if (is_alike("CUDA_VISIBLE_DEVICES") && is_alike("CUDA_DEVICE_ORDER")) return;
    if (asker.variable("CUDA_VISIBLE_DEVICES") && facts.driver.libcuda.code == kNoDevice) facts.driver.libcuda = {};
    if (!facts.gpus) return;
    for (auto& gpu : *facts.gpus) gpu.ordinal.reset();
}

std::vector<NamedFacts> read_pythons(const Host& host, const catalog::Catalog& catalog, const FoundPythons& pythons,
                                     const Facts& machine) {
    std::vector<NamedFacts> all;
    for (const auto& python : pythons) {
        const auto variable = [&](const std::string& name) {
            return python.variables.contains(name) ? python.variables.at(name) : host.variable(name);
        };
        Facts facts =
            read_machine(*program_host(host, host, variable, host.working_folder()), catalog,
                         {.python = {.found = python.executable, .wants_neighbours = false}, .want_gpus = false});
        auto libraries = std::move(facts.driver.libraries);
        facts.driver = machine.driver;
        facts.driver.libraries = std::move(libraries);
        facts.gpus = machine.gpus;
        facts.system.amd_gpu = machine.system.amd_gpu;
        forget_askers_devices(host, facts);
        const Python& read = facts.python.value_or();
        if (read.kind == Python::Kind::conda && activation_sets_library_path(host, read.prefix))
            facts.linking.variables_known = false;
        auto name = name_for(host, python, read);
        all.push_back({std::move(name), std::move(facts), !python.variables.empty()});
    }
    return all;
}

std::vector<NamedFacts> read_folders_other_pythons(const Host& host, const catalog::Catalog& catalog,
                                                   const Facts& machine) {
    constexpr size_t kMostRead = 5;
    auto pythons = pythons_of_working_folder(host);
    std::erase_if(pythons, [&](const FoundPython& one) {
        return machine.python && one.variables.empty() &&
               identity_of_python(host, one.executable) == identity_of_python(host, machine.python->executable);
    });
    pythons.resize(std::min(pythons.size(), kMostRead));
    return read_pythons(host, catalog, pythons, machine);
}

}  // namespace cuwhy::gather
