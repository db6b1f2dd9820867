#include "gather/python/neighbours.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/python/discovery.h"
#include "gather/python/interpreter.h"
#include "gather/python/inventory.h"

namespace cuwhy::gather {
namespace {

constexpr size_t kMostEnvironments = 100;
constexpr size_t kMostFound = 5;

OtherPython describe(const Host& host, const std::string& executable) {
    const auto torch = Inventory(host, executable).import("torch", "pytorch");
    return {.executable = executable, .torch = torch ? torch->package.version : Fact<Version>::absent()};
}

}  // namespace

std::optional<OtherPython> find_other_pip(const Host& host, const Fact<Python>& python) {
    auto programs = host.programs("pip");
    append(programs, host.programs("pip3"));
    if (programs.empty() || !python) return std::nullopt;
    const auto script = behind_pyenv_shim(host, programs.front());
    const auto executable = script ? interpreter_of_script(host, *script) : std::nullopt;
    if (!executable || identity_of_python(host, *executable) == identity_of_python(host, python->executable))
        return std::nullopt;
    auto other = describe(host, *executable);
    other.pip = programs.front();
    return other;
}

std::vector<OtherPython> find_torch_elsewhere(const Host& host) {
    std::vector<std::string> executables;
    for (auto& own : pythons_of_project(host, host.working_folder())) executables.push_back(std::move(own.executable));
    append(executables, installed_pythons(host));
    executables.resize(std::min(executables.size(), kMostEnvironments));

    std::vector<OtherPython> found;
    std::vector<std::string> seen;
    for (const auto& executable : executables) {
        if (found.size() == kMostFound || !is_interpreter(host, executable)) continue;
        auto name = identity_of_python(host, executable);
        if (includes(seen, name)) continue;
        seen.push_back(std::move(name));
        if (auto other = describe(host, executable); other.torch) found.push_back(std::move(other));
    }
    return found;
}

}  // namespace cuwhy::gather
