#include "catalog/package_table.h"

#include <set>

#include "base/text.h"
#include "catalog/old_tables.h"

namespace cuwhy::catalog {
namespace {

TableFile built_in_builds() {
    auto files = embedded_tables();
    return std::move(*std::ranges::find(files, Build::kFile, &TableFile::name));
}

/// The header, and the rows of one package, which stand together. Empty when it has none.
std::string part_of(std::string_view table, const std::string& package) {
    const auto start = "\n" + package + "\t";
    const size_t first = table.find(start);
    if (first == std::string_view::npos) return "";
    size_t end = first;
    while (table.substr(end).starts_with(start)) end = std::min(table.find('\n', end + 1), table.size());
    return std::string(before(table, "\n")).append(table.substr(first, end - first));
}

void sort_builds(std::vector<Build>& builds) {
    const auto is_before = [](const Build& one, const Build& other) {
        if (const auto order = pep440_order(one.version, other.version); order != 0) return order < 0;
        return std::tie(one.cuda, one.variant) < std::tie(other.cuda, other.variant);
    };
    if (!std::ranges::is_sorted(builds, is_before)) std::ranges::stable_sort(builds, is_before);
}

}  // namespace

PackageTable::PackageTable(const std::vector<TableFile>& overrides) {
    for (const auto& file : overrides) {
        if (const auto name = package_described_by(file)) {
            const auto entry = Entry::of(file);
            PackageFile& package = sites_file(*name);
            package.read(entry);
            package.index_is_a_sites = package.index_is_a_sites || entry["index"];
        }
        for (const auto& name : old_optional_kernels(file)) sites_file(name).has_optional_kernels = true;
    }
    add_rows(overrides);
}

void PackageTable::add_rows(const std::vector<TableFile>& overrides) {
    std::map<const PackageFile*, std::vector<Build>> added;
    std::set<std::string> keys;
    const auto add = [&](const Row& row) {
        const auto name = row.required("package", plain_package_name);
        const PackageFile* known = find(name);
        const PackageFile& package = known != nullptr ? *known : sites_file(name);
        if (package.released_with_torch) row.reject("package");
        auto builds = Build::read(row, package);
        // Of two rows with one key, the first stays.
        std::erase_if(builds, [&](const Build& build) { return keys.contains(build.key()); });
        for (const auto& build : builds) keys.insert(build.key());
        append(added[&package], std::move(builds));
    };
    for (const auto& file : overrides) {
        if (file.name == Build::kFile) for_each_row(file, add);
        for_each_old_build(file, *this, add);
    }
    for (auto& [package, builds] : added) {
        auto& rows = rows_of(*package);
        std::erase_if(rows, [&](const Build& row) { return keys.contains(row.key()); });
        append(rows, std::move(builds));
        sort_builds(rows);
    }
    for (const auto& file : overrides) {
        if (file.name == kOldCompanions) take_old_companions(file, rows_of(*find("torch")));
    }
}

PackageFile& PackageTable::sites_file(const std::string& name) {
    auto& file = sites_files_[name];
    const PackageFile* built_in = built_in_package(name);
    if (file == nullptr)
        file = std::make_shared<PackageFile>(built_in != nullptr && built_in->name == name ? *built_in
                                                                                           : PackageFile::plain(name));
    return *file;
}

const PackageFile* PackageTable::find(std::string_view name) const {
    const PackageFile* built_in = built_in_package(name);
    if (const auto own = sites_files_.find(name); own != sites_files_.end()) return own->second.get();
    for (const auto& [key, file] : sites_files_) {
        if (built_in != nullptr ? key == built_in->name : file->has_distribution(name)) return file.get();
    }
    return built_in;
}

std::vector<const PackageFile*> PackageTable::all() const {
    std::vector<const PackageFile*> list;
    for (const auto& package : built_in_packages()) {
        if (!sites_files_.contains(package.name)) list.push_back(&package);
    }
    for (const auto& [name, file] : sites_files_) list.push_back(file.get());
    return list;
}

std::vector<Build>& PackageTable::rows_of(const PackageFile& package) const {
    const auto [place, is_new] = builds_.try_emplace(package.name);
    auto& builds = place->second;
    if (!is_new) return builds;
    auto file = built_in_builds();
    const auto part = part_of(file.text, package.name);
    file.text = part;
    builds.reserve(static_cast<size_t>(std::ranges::count(part, '\n')));
    if (!part.empty()) for_each_row(file, [&](const Row& row) { append(builds, Build::read(row, package)); });
    sort_builds(builds);
    return builds;
}

const std::vector<Build>& PackageTable::builds_of(std::string_view name) const {
    static const std::vector<Build> none;
    const PackageFile* package = find(name);
    return package == nullptr ? none : rows_of(*package);
}

void PackageTable::validate() {
    std::vector<const PackageFile*> seen;
    for_each_row(built_in_builds(), [&](const Row& row) {
        const PackageFile* package = built_in_package(row.text("package"));
        const bool stands_apart = includes(seen, package) && seen.back() != package;
        if (package == nullptr || package->name != row.text("package") || stands_apart) row.reject("package");
        add_once(seen, package);
        Build::read(row, *package);
    });
}

}  // namespace cuwhy::catalog
