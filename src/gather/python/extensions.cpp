#include "gather/python/extensions.h"

#include "base/path.h"
#include "base/text.h"
#include "binary/module.h"
#include "files/code.h"
#include "gather/python/torch_symbols.h"

namespace cuwhy::gather {
namespace {

void find_libraries(const Host& host, const std::string& folder, int depth, std::vector<std::string>& found) {
    for (const auto& entry : host.entries(folder)) {
        const auto name = path::filename(entry);
        if (is_library_name(name)) found.push_back(entry);
        if (depth > 0 && !contains(name, ".") && name != "__pycache__") find_libraries(host, entry, depth - 1, found);
    }
}

std::vector<std::string> libraries_of(const Inventory& inventory, const Distribution& distribution) {
    const Host& host = *inventory.host;
    std::vector<std::string> found;
    for (auto& file : listed_libraries(host, distribution)) found.push_back(std::move(file.path));
    if (!found.empty()) return found;
    // What was built in place from source is in no RECORD.
    const bool built_in_place = contains(host.text_of(distribution.file("RECORD")), "__editable__") ||
                                contains(host.text_of(distribution.file("SOURCES.txt")), ".cu\n");
    if (!built_in_place) return found;
    const auto top_level = host.text_of(distribution.file("top_level.txt"));
    for (const auto name : words(top_level)) {
        if (const auto module = inventory.search_path.find(std::string(name)))
            find_libraries(host, module->folder, 2, found);
        for (auto& file : host.entries(distribution.entry, std::string(name) + ".")) {
            if (is_library_name(file)) found.push_back(std::move(file));
        }
    }
    return found;
}

/// Adds the file to the package if it has GPU code, or might have had.
void add_library(const Host& host, const std::string& path, Package& package) {
    const auto needed = read_binary(host, path, [&](ByteSource& file) {
        using Result = Fact<std::vector<std::string>>;
        // A linker script, or a library for another system.
        if (file.size() > 0 &&
            binary::format_of(file) != (host.is_windows() ? binary::Format::pe : binary::Format::elf))
            return Result::absent();
        const binary::Module module(file);
        return module.has_gpu_code() ? Result(module.needed(), path) : Result::absent();
    });
    if (needed.is_unknown()) package.libraries.push_back({path, Fact<GpuCode>::unknown(needed.why())});
    if (!needed) return;
    const auto is_torch = [](const std::string& name) {
        return name.starts_with("libtorch") || name.starts_with("libc10") || name.starts_with("torch") ||
               name.starts_with("c10");
    };
    package.extends_torch = package.extends_torch || std::ranges::any_of(*needed, is_torch);
    package.cuda.fill_from(files::cuda_of_runtime(*needed, path));
    package.backend.fill_from({Backend::cuda, path});
    package.libraries.push_back({path, files::read_runnable_code(host, path)});
}

void read_torch_requirement(const Host& host, const Distribution& distribution, Package& package) {
    for (const auto& requirement : requirements_of(host, distribution)) {
        if (requirement.name != "torch") continue;
        package.needs_torch = {requirement.range, distribution.file("METADATA")};
        package.extends_torch = true;
    }
}

std::optional<Package> read_companion(const Inventory& inventory, const std::string& name) {
    auto imported = inventory.import(name, name);
    if (!imported) return std::nullopt;
    const Host& host = *inventory.host;
    Package& package = imported->package;
    package.extends_torch = true;
    package.cuda = Fact<Version>::if_known(cuda_of_variant(package.variant()), package.version.source());
    if (package.cuda) package.backend = {Backend::cuda, package.version.source()};
    if (package.variant() == "cpu") package.backend = {Backend::cpu, package.version.source()};
    if (imported->record != nullptr) read_torch_requirement(host, *imported->record, package);

    std::vector<std::string> libraries;
    find_libraries(host, imported->folder, 0, libraries);
    find_libraries(host, path::join(imported->folder, "lib"), 0, libraries);
    for (const auto& library : libraries) add_library(host, library, package);
    return package;
}

std::optional<Package> read_other(const Inventory& inventory, const Distribution& distribution) {
    const Host& host = *inventory.host;
    // Most packages are pure Python, and this one small file says so.
    if (contains(host.text_of(distribution.file("WHEEL")), "-none-any")) return std::nullopt;
    Package package{.name = distribution.name,
                    .version = Fact<Version>::if_known(Version::parse(distribution.version), distribution.folder),
                    .recorded_version = distribution.version,
                    .folder = distribution.entry,
                    .site = distribution.site};
    for (const auto& library : libraries_of(inventory, distribution)) add_library(host, library, package);
    if (package.libraries.empty()) return std::nullopt;
    read_torch_requirement(host, distribution, package);
    return package.extends_torch ? std::optional(std::move(package)) : std::nullopt;
}

}  // namespace

std::vector<Package> read_extensions(const Inventory& inventory) {
    std::vector<Package> packages;
    for (const auto* name : kTorchCompanions) {
        if (auto package = read_companion(inventory, name)) packages.push_back(std::move(*package));
    }
    for (const auto& distribution : inventory.distributions) {
        const std::string& name = distribution.name;
        const bool comes_with_torch = name == "torch" || name == "triton" || name.starts_with("nvidia-");
        if (comes_with_torch || is_torch_companion(name) || inventory.distribution(name) != &distribution) continue;
        if (auto package = read_other(inventory, distribution)) packages.push_back(std::move(*package));
    }
    if (const auto torch = inventory.search_path.find("torch"))
        find_unresolved(*inventory.host, torch->folder, packages);
    return packages;
}

}  // namespace cuwhy::gather
