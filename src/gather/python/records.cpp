#include "gather/python/records.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::gather {

std::string Distribution::file(std::string_view file_name) const { return path::join(folder, file_name); }

std::vector<Distribution> list_distributions(const SearchPath& search_path) {
    std::vector<Distribution> distributions;
    for (const auto& entry : search_path.entries()) {
        for (const auto& name : entry.names) {
            const bool is_egg = name == "EGG-INFO";
            // pip renames a folder to start with a tilde while it removes it.
            if ((!name.ends_with(".dist-info") && !name.ends_with(".egg-info") && !is_egg) || name.starts_with('~'))
                continue;
            const auto label = is_egg ? path::filename(entry.folder) : name;
            const auto stem = std::string_view(label).substr(0, label.rfind('.'));
            distributions.push_back({.name = normal_package_name(before(stem, "-")),
                                     .version = std::string(before(after(stem, "-"), "-")),
                                     .entry = entry.folder,
                                     .folder = path::join(entry.folder, name),
                                     .site = entry.site});
        }
    }
    return distributions;
}

std::vector<Requirement> requirements_of(const Host& host, const Distribution& distribution, std::string_view extra) {
    const auto metadata = host.text_of(distribution.file("METADATA"));
    std::vector<Requirement> requirements;
    for (const auto line : split(metadata, '\n')) {
        // The description follows an empty line.
        if (line.empty() || line == "\r") break;
        const auto its_extra = words(after(after(line, ";"), "extra"), " =\"'()\r");
        if (!line.starts_with("Requires-Dist:") ||
            (its_extra.empty() ? "" : normal_package_name(its_extra.front())) != extra)
            continue;
        const auto text = trim(before(after(line, ":"), ";"));
        const auto name = text.substr(0, text.find_first_of(" [(<>=!~@"));
        const auto conditions = contains(text, "]") ? after(text, "]") : text.substr(name.size());
        requirements.push_back({normal_package_name(name), VersionRange::parse(conditions).value_or(VersionRange{})});
    }
    return requirements;
}

bool ListedFile::is_intact(const Host& host) const {
    const auto file = host.open(path);
    return file ? size.empty() || size == std::to_string((*file)->size()) : file.is_unknown();
}

bool is_library_name(std::string_view name) {
    return name.ends_with(".so") || contains(name, ".so.") || name.ends_with(".dll") || name.ends_with(".pyd");
}

std::vector<ListedFile> listed_libraries(const Host& host, const Distribution& distribution) {
    const auto record = host.text_of(distribution.file("RECORD"));
    std::vector<ListedFile> files;
    for (const auto line : split(record, '\n')) {
        const auto name = line.substr(0, line.find(','));
        if (is_library_name(name))
            files.push_back({path::join(distribution.entry, name), std::string(trim(after(after(line, ","), ",")))});
    }
    return files;
}

std::vector<std::string> spoiled_libraries(const Host& host, const Distribution& distribution) {
    std::vector<std::string> paths;
    for (auto& file : listed_libraries(host, distribution)) {
        if (!file.is_intact(host)) paths.push_back(std::move(file.path));
    }
    return paths;
}

std::optional<Installer> installer_of(const Host& host, const Distribution& distribution) {
    const auto name = lower(trim(host.text_of(distribution.file("INSTALLER"))));
    if (name == "pip") return Installer::pip;
    if (name.starts_with("uv")) return Installer::uv;
    if (name == "conda") return Installer::conda;
    if (name.starts_with("poetry")) return Installer::poetry;
    return std::nullopt;
}

std::vector<CondaRecord> list_conda_records(const Host& host, const std::string& prefix) {
    std::vector<CondaRecord> records;
    for (const auto& file : host.entries(path::join(prefix, "conda-meta"))) {
        // NAME-VERSION-BUILD.json, where only the name may have dashes.
        const auto name = path::filename(file);
        const auto build = name.rfind('-');
        const auto version = build == std::string::npos || build == 0 ? std::string::npos : name.rfind('-', build - 1);
        if (!name.ends_with(".json") || version == std::string::npos) continue;
        records.push_back({.name = name.substr(0, version),
                           .version = name.substr(version + 1, build - version - 1),
                           .build = name.substr(build + 1, name.rfind('.') - build - 1),
                           .path = file});
    }
    return records;
}

std::string channel_of(const Host& host, const CondaRecord& record) {
    // The keys are sorted, so this one comes long before megabytes of file names.
    const auto start = host.start_of(record.path, 8192);
    const auto address = words(before(after(after(start, "\"channel\""), "\""), "\""), "/");
    if (address.empty()) return "";
    const bool ends_in_platform = address.back().starts_with("linux-") || address.back().starts_with("win-");
    return std::string(ends_in_platform && address.size() > 1 ? address[address.size() - 2] : address.back());
}

}  // namespace cuwhy::gather
