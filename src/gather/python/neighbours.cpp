#include "gather/python/neighbours.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/python/interpreter.h"
#include "gather/python/inventory.h"
#include "gather/python/windows.h"

namespace cuwhy::gather {
namespace {

constexpr size_t kMostEnvironments = 100;
constexpr size_t kMostFound = 5;

OtherPython describe(const Host& host, const std::string& executable) {
    const auto torch = Inventory(host, executable).import("torch", "pytorch");
    return {.executable = executable, .torch = torch ? torch->package.version : Fact<Version>::absent()};
}

std::vector<std::string> usual_prefixes(const Host& host) {
    std::vector<std::string> prefixes;
    for (const auto* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
        if (const auto prefix = host.variable(name)) prefixes.push_back(*prefix);
    }
    for (const auto* name : {".venv", "venv", "env"}) prefixes.push_back(host.absolute(name));

    const auto home = host.home().empty() ? "/root" : host.home();
    const auto registered = host.text_of(path::join(home, ".conda/environments.txt"));
    for (const auto line : words(registered, "\r\n")) prefixes.emplace_back(line);
    for (const auto* name : {"anaconda3", "miniconda3", "miniforge3", "micromamba", ".conda", "/opt/conda"}) {
        prefixes.push_back(path::join(home, name));
        append(prefixes, host.entries(path::join(prefixes.back(), "envs")));
    }
    append(prefixes, host.entries(path::join(home, ".virtualenvs")));
    append(prefixes,
           host.entries(path::join(host.variable("PYENV_ROOT").value_or(path::join(home, ".pyenv")), "versions")));
    return prefixes;
}

/// Two names for one environment have the same prefix and version.
std::string identity(const Host& host, const Python& python) {
    const auto prefix = host.real_path(python.prefix).value_or(python.prefix);
    return (host.is_windows() ? lower(prefix) : prefix) + ":" + python.version.value_or().series().text();
}

}  // namespace

std::optional<OtherPython> find_other_pip(const Host& host, const Fact<Python>& python) {
    auto programs = host.programs("pip");
    append(programs, host.programs("pip3"));
    if (programs.empty() || !python) return std::nullopt;
    const auto script = behind_pyenv_shim(host, programs.front());
    const auto executable = script ? interpreter_of_script(host, *script) : std::nullopt;
    if (!executable || identity(host, read_installation(host, *executable).python) == identity(host, *python))
        return std::nullopt;
    auto other = describe(host, *executable);
    other.pip = programs.front();
    return other;
}

std::vector<OtherPython> find_torch_elsewhere(const Host& host) {
    std::vector<std::string> executables;
    for (const auto* name : {"python", "python3"}) {
        for (const auto& program : host.programs(name))
            add_once(executables, behind_pyenv_shim(host, program).value_or(program));
    }
    for (auto& executable : host.is_windows() ? registered_pythons(host) : std::vector<std::string>{})
        add_once(executables, std::move(executable));
    for (const auto& prefix : usual_prefixes(host)) {
        if (executables.size() >= kMostEnvironments) break;
        if (auto executable = interpreter_in(host, prefix)) add_once(executables, std::move(*executable));
    }

    std::vector<OtherPython> found;
    std::vector<std::string> seen;
    for (const auto& executable : executables) {
        if (found.size() == kMostFound || !is_interpreter(host, executable)) continue;
        auto name = identity(host, read_installation(host, executable).python);
        if (includes(seen, name)) continue;
        seen.push_back(std::move(name));
        if (auto other = describe(host, executable); other.torch) found.push_back(std::move(other));
    }
    return found;
}

}  // namespace cuwhy::gather
