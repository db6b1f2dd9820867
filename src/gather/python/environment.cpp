#include "gather/python/environment.h"

#include "base/text.h"
#include "gather/python/extensions.h"
#include "gather/python/neighbours.h"
#include "gather/python/project.h"
#include "gather/python/torch.h"

namespace cuwhy::gather {
namespace {

/// Packages that a fix has to remove or work around. Their names and versions are enough.
std::vector<Package> read_bystanders(const Inventory& inventory) {
    std::vector<Package> packages;
    const auto add = [&](const std::string& name, const std::string& version, const std::string& source) -> Package& {
        return packages.emplace_back(Package{.name = name,
                                             .version = Fact<Version>::if_known(Version::parse(version), source),
                                             .recorded_version = version});
    };
    for (const auto& wheel : inventory.distributions) {
        if ((!wheel.name.starts_with("nvidia-") && wheel.name != "numpy") ||
            inventory.distribution(wheel.name) != &wheel)
            continue;
        Package& package = add(wheel.name, wheel.version, wheel.folder);
        package.folder = wheel.entry;
        package.site = wheel.site;
    }
    for (const auto* name : {"cpuonly", "pytorch-cpu"}) {
        if (const auto* record = inventory.conda_record(name))
            add(name, record->version, record->path).installer = Installer::conda;
    }
    return packages;
}

void read_packages(const Inventory& inventory, Facts& facts) {
    std::vector<Package> packages;
    if (auto torch = read_torch(inventory, facts.unread)) packages.push_back(std::move(*torch));
    const auto& unread = inventory.search_path.unread();
    if (packages.empty() && !unread.empty()) {
        facts.packages = Fact<std::vector<Package>>::unknown(unread.front().why);
        return;
    }
    append(facts.unread, unread);
    append(packages, read_extensions(inventory));
    append(packages, read_bystanders(inventory));
    facts.packages = {std::move(packages), ""};
}

}  // namespace

void read_python_environment(const Host& host, const PythonChoice& choice, Facts& facts) {
    facts.uv_on_path = !host.programs("uv").empty();
    const auto executable = find_interpreter(host, choice);
    if (executable) {
        const Inventory inventory(host, *executable);
        Python python = inventory.installation.python;
        for (const auto& entry : inventory.search_path.entries()) python.search_path.push_back(entry.folder);
        python.has_pip = inventory.search_path.find("pip") || inventory.distribution("pip") != nullptr;
        python.project = find_project(host, python.prefix);
        if (python.version) read_packages(inventory, facts);
        facts.python = {std::move(python), executable.source()};
    } else {
        facts.python = Fact<Python>::lacking_like(executable);
    }

    if (auto other = find_other_pip(host, facts.python)) facts.other_pythons.push_back(std::move(*other));
    if (facts.package("torch") != nullptr) return;
    for (auto& other : find_torch_elsewhere(host)) facts.other_pythons.push_back(std::move(other));
}

}  // namespace cuwhy::gather
