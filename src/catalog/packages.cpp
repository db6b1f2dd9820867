#include "catalog/packages.h"

#include "base/text.h"
#include "model/python.h"

namespace cuwhy::catalog {
namespace {

bool has_only(std::string_view text, std::string_view signs) {
    return std::ranges::all_of(text, [&](char c) { return is_alphanumeric(c) || contains(signs, {&c, 1}); });
}

std::optional<std::string> name_pattern(std::string_view text) {
    const bool is_open = text.ends_with('*');
    const auto name = plain_package_name(text.substr(0, text.size() - (is_open ? 1 : 0)));
    return name && is_open ? *name + "*" : name;
}

bool is_among(std::string_view name, const std::vector<std::string>& patterns) {
    return std::ranges::any_of(patterns, [&](std::string_view pattern) {
        return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
    });
}

/// It goes into commands and into a TOML string.
std::optional<std::string> plain_address(std::string_view text) {
    const bool has_scheme = text.starts_with("https://") || text.starts_with("http://") || text.starts_with("file://");
    if (!has_scheme || !has_only(text, "-._~:/%+=") || trim(after(text, "://"), "/").empty()) return std::nullopt;
    return std::string(trim(text, "/"));
}

std::optional<std::string> requirement_text(std::string_view text) {
    const auto required = RequiredPackage::parse(text);
    return required ? std::optional(required->text()) : std::nullopt;
}

std::optional<std::string> import_name(std::string_view text) {
    return !text.empty() && has_only(text, "_") ? std::optional(std::string(text)) : std::nullopt;
}

std::optional<std::string> library_pattern(std::string_view text) {
    const bool is_plain = has_only(before(text, "{cuda}"), "-_.") && has_only(after(text, "{cuda}"), "-_.");
    return is_plain && text.starts_with("lib") ? std::optional(std::string(text)) : std::nullopt;
}

std::optional<std::string> compiling_need(std::string_view text) {
    const bool is_known = text == kCCompiler || text == kPythonHeaders || text == kNvcc;
    return is_known ? std::optional(std::string(text)) : std::nullopt;
}

/// A sentence of a package's has no placeholders.
std::optional<std::string> plain_sentence(std::string_view text) {
    return text.find_first_of("{}") == std::string_view::npos ? std::optional(std::string(text)) : std::nullopt;
}

template <class T, class Parse>
void take_key(const Entry& entry, T& value, Parse parse) {
    if (auto parsed = entry.parsed(parse)) value = *std::move(parsed);
}

template <class Parse>
void take_key(const Entry& entry, std::vector<std::string>& values, Parse parse) {
    if (entry) values.clear();
    for (const auto& element : entry.list()) take_key(element, values.emplace_back(), parse);
}

void take_key(const Entry& entry, bool& value) { value = entry ? entry.flag() : value; }

}  // namespace

std::optional<std::string> plain_package_name(std::string_view text) {
    if (text.empty() || !is_alphanumeric(text.front()) || !has_only(text, "-_.")) return std::nullopt;
    // Without its dots, no installer takes it for a file.
    return normal_package_name(text);
}

std::optional<RequiredPackage> RequiredPackage::parse(std::string_view text) {
    const auto head = text.substr(0, text.find_first_of("=<>!~ "));
    const auto name = plain_package_name(before(head, "["));
    const auto extra = before(after(head, "["), "]");
    const auto range = VersionRange::parse(text.substr(head.size()));
    const bool is_closed = !contains(head, "[") || after(head, "[").size() == extra.size() + 1;
    if (!name || !range || !is_closed || !has_only(extra, "-_,") || !has_only(range->text(), "=<>!~ ,.*+-_"))
        return std::nullopt;
    return RequiredPackage{*name, std::string(extra), *range};
}

std::string RequiredPackage::text() const { return name + (extra.empty() ? "" : "[" + extra + "]") + range.text(); }

PackageFile PackageFile::plain(const std::string& name) {
    return {.name = name, .product = name, .distributions = {name}, .conda_name = name};
}

void PackageFile::read(const Entry& file) {
    file.allow({"product",
                "distributions",
                "cpu_distribution",
                "conda_name",
                "compiled_part",
                "parts",
                "imports",
                "runs_on",
                "index",
                "other_indexes",
                "decides_torch",
                "has_own",
                "released_with_torch",
                "variants_from",
                "pins_torch",
                "min_cc",
                "linux_only",
                "needs_extra",
                "needs_cuda_minor",
                "extra_tools",
                "targets_vary_by_platform",
                "optional_kernels",
                "mostly_on_cpu",
                "opens",
                "finds_wheels",
                "compiles_as_it_runs",
                "build_requires",
                "rebuild_variables",
                "remark",
                "remark_beside_torch",
                "rebuild_remark"});
    take_key(file["product"], product, plain_sentence);
    take_key(file["distributions"], distributions, name_pattern);
    take_key(file["cpu_distribution"], cpu_distribution, plain_package_name);
    take_key(file["conda_name"], conda_name, plain_package_name);
    take_key(file["compiled_part"], compiled_part, plain_package_name);
    take_key(file["parts"], parts, name_pattern);
    take_key(file["imports"], imports, import_name);
    take_key(file["runs_on"], runs_on, plain_package_name);
    take_key(file["index"], index, plain_address);
    take_key(file["other_indexes"], other_indexes, plain_address);
    take_key(file["decides_torch"], decides_torch);
    take_key(file["has_own"], has_own, plain_package_name);
    take_key(file["released_with_torch"], released_with_torch);
    take_key(file["variants_from"], variants_from, Version::parse);
    take_key(file["pins_torch"], pins_torch, VersionRange::parse);
    take_key(file["min_cc"], floor, Capability::parse);
    take_key(file["linux_only"], linux_only);
    take_key(file["needs_extra"], needs_extra);
    take_key(file["needs_cuda_minor"], needs_cuda_minor);
    take_key(file["extra_tools"], extra_tools, plain_package_name);
    take_key(file["targets_vary_by_platform"], targets_vary_by_platform);
    take_key(file["optional_kernels"], has_optional_kernels);
    take_key(file["mostly_on_cpu"], mostly_on_cpu);
    take_key(file["opens"], opens, library_pattern);
    take_key(file["finds_wheels"], finds_wheels);
    take_key(file["compiles_as_it_runs"], compiles_as_it_runs, compiling_need);
    take_key(file["build_requires"], build_requires, requirement_text);
    take_key(file["remark"], remark, plain_sentence);
    take_key(file["remark_beside_torch"], remark_beside_torch, plain_sentence);
    take_key(file["rebuild_remark"], rebuild_remark, plain_sentence);
    for (const auto& variable : file["rebuild_variables"].members()) {
        if (variable.key().empty() || !has_only(variable.key(), "_")) variable.reject();
        rebuild_variables[std::string(variable.key())] = variable.string();
    }
    if (is_torch() && released_with_torch) file["released_with_torch"].reject();
}

bool PackageFile::has_distribution(std::string_view distribution) const {
    return !distribution.empty() && (distribution == cpu_distribution || is_among(distribution, distributions));
}

bool PackageFile::has_part(std::string_view distribution) const { return is_among(distribution, parts); }

bool PackageFile::has_variants(const Version& version) const {
    return variants_from && pep440_order(version, *variants_from) >= 0;
}

std::optional<std::string> package_described_by(const TableFile& file) {
    if (!file.name.starts_with("packages/")) return std::nullopt;
    auto name = plain_package_name(after(file.name.substr(0, file.name.rfind('.')), "/"));
    if (!name) Entry::of(file).reject(msg("the name of this file is not that of a package"));
    return name;
}

const std::vector<PackageFile>& built_in_packages() {
    static const auto packages = [] {
        std::vector<PackageFile> list;
        for (const auto& file : embedded_tables()) {
            if (const auto name = package_described_by(file))
                list.emplace_back(PackageFile::plain(*name)).read(Entry::of(file));
        }
        std::ranges::sort(list, {}, &PackageFile::name);
        return list;
    }();
    return packages;
}

const PackageFile* built_in_package(std::string_view name) {
    // Every installed distribution is looked up, and most have no file.
    static const auto by_initial = [] {
        std::map<char, std::vector<const PackageFile*>> index;
        for (const auto& package : built_in_packages()) {
            auto names = package.distributions;
            append(names, {package.name, package.conda_name, package.cpu_distribution});
            for (const auto& one : names) add_once(index[one[0]], &package);
        }
        return index;
    }();
    const auto candidates = name.empty() ? by_initial.end() : by_initial.find(name.front());
    if (candidates == by_initial.end()) return nullptr;
    for (const PackageFile* package : candidates->second) {
        if (package->name == name || package->conda_name == name || package->has_distribution(name)) return package;
    }
    return nullptr;
}

}  // namespace cuwhy::catalog

namespace cuwhy {

Framework framework_of(std::string_view distribution) {
    const auto* package = catalog::built_in_package(distribution);
    const bool is_its_own = package != nullptr && package->has_distribution(distribution);
    return framework_named(is_its_own ? package->name : "").value_or(Framework::none);
}

bool is_framework_or_companion(std::string_view distribution) {
    return framework_of(distribution) != Framework::none || is_torch_companion(distribution);
}

std::string product_name(std::string_view package) {
    const auto* file = catalog::built_in_package(package);
    return file == nullptr ? std::string(package) : file->product;
}

}  // namespace cuwhy
