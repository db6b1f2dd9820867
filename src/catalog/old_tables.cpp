#include "catalog/old_tables.h"

#include "base/text.h"
#include "model/python.h"

namespace cuwhy::catalog {
namespace {

constexpr std::string_view kOldTorchBuilds = "pytorch-builds.tsv";
constexpr std::string_view kOldFrameworkBuilds = "framework-builds.tsv";
constexpr std::string_view kOldAddonBuilds = "addon-builds.tsv";
constexpr std::string_view kOldOptionalKernels = "optional-kernels.tsv";
constexpr std::string_view kOldNumpyLimit = "numpy<2";

/// Such a row had the companions of its release, which only the built-in rows can tell now.
void migrate_torch(Row& row, const PackageTable& known) {
    row.set("package", "torch");
    row.set("where", replace_all(row.required_text("where"), "pypi-default", "pypi"));
    const auto version = row.required("version", Version::parse);
    const auto same = std::ranges::equal_range(known.builds_of("torch"), version, {}, &Build::version);
    if (same.empty()) return;
    const Build& model = *std::ranges::max_element(same, {}, [&](const Build& build) {
        return std::pair(build.variant == row.text("variant"), build.platform == row.text("platform"));
    });
    std::string companions;
    for (const auto& [name, release] : model.companions) companions += name + "==" + release.text() + " ";
    row.set("goes_with", companions);
    row.set("requires", model.requirement_on("numpy") != nullptr ? kOldNumpyLimit : "");
    row.set("companions_last_python", model.companions_last_python.value_or(Version{}).text());
}

void migrate_framework(Row& row) {
    row.set("distribution", row.required("package", plain_package_name));
    row.set("package", name_of(row.required("framework", framework_named)));
    row.set("version", row.required("first_version", Version::parse_plain).text());
    row.set("last_version", row.required_text("last_version"));
    row.set("platform", row.text("platforms").empty() ? "linux-x86_64" : row.text("platforms"));
    row.set("requires", row.text("numpy_limit") == kOldNumpyLimit ? kOldNumpyLimit : "");
}

void migrate_addon(Row& row, const PackageTable& known) {
    std::string required;
    if (const auto range = row.optional("torch", VersionRange::parse))
        required = "torch" + replace_all(range->text(), " ", "");
    for (const auto companion : row.list("companions")) {
        if (!RequiredPackage::parse(companion)) row.reject("companions");
        required.append(" ").append(companion);
    }
    row.set("requires", required);
    const bool is_feed = row.text("where") == "feed";
    if (row.text("where") != "source") row.set("where", "pypi");
    if (!is_feed) return;
    const PackageFile* package = known.find(row.text("package"));
    if (package != nullptr && !package->index.empty()) {
        row.set("where", "index");
        row.set("variant", variant_of_cuda(row.required("cuda", Version::parse_plain)));
    } else {
        // Its feed has no address, so there is nothing to install.
        row.set("last_version", row.required("version", Version::parse).release().text());
    }
}

void take_old_companions_row(const Row& row, std::vector<Build>& torch) {
    std::vector<std::pair<std::string, Version>> companions;
    for (const std::string name : {"torchvision", "torchaudio", "triton", "xformers"}) {
        const auto version = row.optional(name, Version::parse);
        if (version && !(name == "xformers" && row.is_unconfirmed(name))) companions.emplace_back(name, *version);
    }
    const auto variant = row.optional("variant", variant_name);
    const auto last_python = row.optional("last_python", Version::parse_plain);
    const auto limit = row.text("numpy_limit");
    for (auto& build : std::ranges::equal_range(torch, row.required("torch", Version::parse), {}, &Build::version)) {
        if (variant && build.variant != variant) continue;
        build.companions = companions;
        build.companions_last_python = last_python;
        std::erase_if(build.requirements, [](const RequiredPackage& one) { return one.name == "numpy"; });
        // The other limit is "numpy<2 on Windows".
        if (limit == kOldNumpyLimit || (limit.starts_with(kOldNumpyLimit) && build.platform.starts_with("windows")))
            build.requirements.push_back(RequiredPackage::parse(kOldNumpyLimit).value());
    }
}

}  // namespace

std::vector<std::string> old_table_names() {
    std::vector<std::string> names;
    for (const auto name : {kOldTorchBuilds, kOldCompanions, kOldFrameworkBuilds, kOldAddonBuilds, kOldOptionalKernels})
        names.emplace_back(name);
    return names;
}

void for_each_old_build(const TableFile& file, const PackageTable& known,
                        const std::function<void(const Row&)>& visit) {
    if (file.name != kOldTorchBuilds && file.name != kOldFrameworkBuilds && file.name != kOldAddonBuilds) return;
    for_each_row(file, [&](const Row& old) {
        Row row = old;
        if (file.name == kOldTorchBuilds) migrate_torch(row, known);
        if (file.name == kOldFrameworkBuilds) migrate_framework(row);
        if (file.name == kOldAddonBuilds) migrate_addon(row, known);
        visit(row);
    });
}

std::vector<std::string> old_optional_kernels(const TableFile& file) {
    std::vector<std::string> names;
    if (file.name == kOldOptionalKernels)
        for_each_row(file, [&](const Row& row) { names.push_back(normal_package_name(row.required_text("package"))); });
    return names;
}

void take_old_companions(const TableFile& file, std::vector<Build>& torch) {
    // A variant's own row comes last, and so wins.
    for (const bool is_general : {true, false}) {
        for_each_row(file, [&](const Row& row) {
            if (row.text("variant").empty() == is_general) take_old_companions_row(row, torch);
        });
    }
}

}  // namespace cuwhy::catalog
