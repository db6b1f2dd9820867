#include "gather/python/inventory.h"

#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"

namespace cuwhy::gather {
namespace {

/// Of several records in one folder, which an interrupted install leaves, the one that agrees with the package.
const Distribution* own_record(const std::vector<Distribution>& distributions, const Package& package) {
    const Distribution* found = nullptr;
    for (const auto& record : distributions) {
        if (record.name != package.name || record.entry != package.folder) continue;
        if (found == nullptr || Version::parse(record.version) == package.version.value()) found = &record;
    }
    return found;
}

}  // namespace

std::optional<std::string> assigned_text(std::string_view source, std::string_view name) {
    for (const auto line : split(source, '\n')) {
        if (!contains(line, "=") || !line.starts_with(name) || trim(before(before(line, "="), ":")) != name) continue;
        const auto value = trim(before(after(line, "="), "#"));
        if (value == "None") return "";
        if (value.size() >= 2 && contains("'\"", value.substr(0, 1)) && value.back() == value.front()) {
            return std::string(trim(value, "'\""));
        }
    }
    return std::nullopt;
}

Inventory::Inventory(const Host& machine, const std::string& executable)
    : host(&machine),
      installation(read_installation(machine, executable)),
      search_path(machine, installation),
      distributions(list_distributions(search_path)),
      conda_records(list_conda_records(machine, installation.python.prefix)) {}

const Distribution* Inventory::distribution(std::string_view name) const {
    const auto found = std::ranges::find(distributions, name, &Distribution::name);
    return found == distributions.end() ? nullptr : &*found;
}

const CondaRecord* Inventory::conda_record(std::string_view name) const {
    const auto found = std::ranges::find(conda_records, name, &CondaRecord::name);
    return found == conda_records.end() ? nullptr : &*found;
}

std::optional<Inventory::Imported> Inventory::import(const std::string& name, std::string_view conda_name) const {
    const auto module = search_path.find(name);
    if (!module) return std::nullopt;
    Imported found{.package = {.name = name, .folder = module->entry, .site = module->site}, .folder = module->folder};
    Package& package = found.package;

    const auto version_path = path::join(module->folder, "version.py");
    found.version_file = host->read(version_path);
    if (found.version_file) *found.version_file = decode_text(*found.version_file);
    const auto stated = assigned_text(found.version_file.value_or(), "__version__");
    package.version = Fact<Version>::if_known(Version::parse(stated.value_or("")), version_path);
    if (!package.version && !found.version_file.is_unknown()) {
        found.version_file = Fact<std::string>::unknown(
            found.version_file ? trouble_with(version_path, msg("the file is cut short or damaged"))
                               : trouble_with(module->folder, msg("it has no version.py")));
    }

    found.record = own_record(distributions, package);
    if (found.record != nullptr) {
        package.recorded_version = found.record->version;
        package.installer = installer_of(*host, *found.record);
        package.version.fill_from(Fact<Version>::if_known(Version::parse(found.record->version), found.record->folder));
    }
    package.version.fill_from(Fact<Version>::unknown(found.version_file.why()));

    // When the two disagree, pip has written over conda's files.
    const CondaRecord* conda = conda_record(conda_name);
    if (conda != nullptr && package.site == Site::own &&
        package.installer.value_or(Installer::conda) == Installer::conda) {
        package.installer = Installer::conda;
        package.conda_build = conda->build;
        package.conda_channel = channel_of(*host, *conda);
    }
    return found;
}

}  // namespace cuwhy::gather
