#include "catalog/package_table.h"

#include <set>

#include "base/text.h"
#include "catalog/old_tables.h"

namespace cuwhy::catalog {
namespace {

const TableFile& built_in_builds() { return *std::ranges::find(embedded_tables(), Build::kFile, &TableFile::name); }

/// By its first three cells: the package, the version and the end of a run.
bool may_speak_of(std::string_view line, const Version& series) {
    const auto cells = after(line, "\t");
    const auto first = before(cells, "\t");
    const auto last = before(after(cells, "\t"), "\t");
    if (last == "-") return first.starts_with(series.text());
    const auto end = Version::parse_plain(last).value_or(series);
    return Version::parse_leading(first).value_or(series).series() <= series && series.up_to(end.size()) <= end;
}

void sort_builds(std::vector<Build>& builds) {
    const auto is_before = [](const Build& one, const Build& other) {
        if (const auto order = pep440_order(one.version, other.version); order != 0) return order < 0;
        return std::tie(one.cuda, one.variant) < std::tie(other.cuda, other.variant);
    };
    if (!std::ranges::is_sorted(builds, is_before)) std::ranges::stable_sort(builds, is_before);
}

/// A package's rows stand together. Those whose line is not wanted are passed over, but for the last.
std::vector<Build> read_built_in(const PackageFile& package, const std::function<bool(std::string_view)>& is_wanted) {
    auto file = built_in_builds();
    const auto start = package.name + "\t";
    std::string part(before(file.text, "\n"));
    const size_t first = file.text.find("\n" + start);
    if (first == std::string_view::npos) return {};
    for (auto rest = file.text.substr(first + 1); rest.starts_with(start);) {
        const auto line = before(rest, "\n");
        rest = after(rest, "\n");
        if (is_wanted(line) || !rest.starts_with(start)) part.append("\n").append(line);
    }
    file.text = part;
    std::vector<Build> builds;
    builds.reserve(static_cast<size_t>(std::ranges::count(part, '\n')));
    for_each_row(file, [&](const Row& row) { append(builds, Build::read(row, package)); });
    sort_builds(builds);
    return builds;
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
    if (is_new) place->second = read_built_in(package, [](std::string_view /*line*/) { return true; });
    return place->second;
}

const std::vector<Build>& PackageTable::builds_of(std::string_view name) const {
    static const std::vector<Build> none;
    const PackageFile* package = find(name);
    return package == nullptr ? none : rows_of(*package);
}

const std::vector<Build>& PackageTable::some_builds(std::string_view name, const std::string& part,
                                                    const std::function<bool(std::string_view)>& is_wanted) const {
    const PackageFile* package = find(name);
    if (package == nullptr || builds_.contains(package->name)) return builds_of(name);
    const auto [place, is_new] = builds_.try_emplace(package->name + " " + part);
    if (is_new) place->second = read_built_in(*package, is_wanted);
    return place->second;
}

const std::vector<Build>& PackageTable::builds_around(std::string_view name, const Version& release) const {
    const auto series = release.series();
    return some_builds(name, series.text(), [&](std::string_view line) { return may_speak_of(line, series); });
}

const std::vector<Build>& PackageTable::builds_on(std::string_view name, const std::string& platform) const {
    return some_builds(name, platform, [&](std::string_view line) { return contains(line, platform); });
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
