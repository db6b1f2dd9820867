#include "gather/python/gpu_files.h"

#include <algorithm>
#include <array>

#include "base/path.h"
#include "base/text.h"
#include "binary/gpu_code.h"
#include "binary/module.h"
#include "catalog/library_names.h"
#include "files/code.h"
#include "model/linking.h"
#include "model/undo_record.h"

namespace cuwhy::gather {
namespace {

/// No program loads it in ordinary use.
bool is_a_side_file(const std::string& name) {
    static constexpr auto kWords = std::to_array<std::string_view>(
        {"test", "tests", "testing", "benchmark", "benchmarks", "example", "examples", "stubs"});
    const auto below_package = name.substr(std::min(name.find_first_of("/\\"), name.size()));
    return std::ranges::any_of(words(below_package, "/\\_."), [&](auto word) { return includes(kWords, word); });
}

/// What was built in place from source is in no RECORD.
std::vector<std::string> libraries_built_in_place(const Inventory& inventory, const Distribution& distribution) {
    const Host& host = *inventory.host;
    std::vector<std::string> found;
    if (!contains(host.text_of(distribution.file("RECORD")), "__editable__") &&
        !contains(host.text_of(distribution.file("SOURCES.txt")), ".cu\n"))
        return found;
    const auto top_level = host.text_of(distribution.file("top_level.txt"));
    for (const auto name : words(top_level)) {
        if (const auto module = inventory.search_path.find(std::string(name)))
            append(found, libraries_in(host, module->folder, 2));
        for (auto& file : host.entries(distribution.entry, std::string(name) + ".")) {
            if (is_library_name(file)) found.push_back(std::move(file));
        }
    }
    return found;
}

void add_named_libraries(ByteSource& file, Extent strings, std::vector<std::string>& names) {
    constexpr uint64_t kLongestName = 40;
    constexpr size_t kMostNames = 32;
    constexpr int kMostMatches = 500;
    Finder finder(file, strings, ".so.");
    int matches = 0;
    for (auto at = finder.next(0); at && names.size() < kMostNames && ++matches < kMostMatches;
         at = finder.next(*at + 1)) {
        const uint64_t reach = std::min(kLongestName, *at - strings.offset);
        const auto text = file.read_up_to({*at - reach, reach + kLongestName});
        const std::string name(Bytes(text).c_string(text.rfind('\0', reach) + 1));
        if (name.starts_with("lib") && is_plain_word(name) && !cuda_part_of(name).empty() &&
            Version::parse_plain(after(name, ".so.")))
            add_once(names, name);
    }
}

}  // namespace

bool CompiledFile::uses_gpu() const {
    return has_gpu_code || std::ranges::any_of(needed.value_or(), [](const std::string& name) {
               return !cuda_part_of(name).empty() || name.starts_with("libcuda.so") || lower(name) == "nvcuda.dll";
           });
}

bool CompiledFile::links_to_torch() const {
    return std::ranges::any_of(needed.value_or(), [](std::string_view name) {
        if (name.starts_with("lib")) name.remove_prefix(3);
        return name.starts_with("torch") || name.starts_with("c10");
    });
}

bool CompiledFile::is_bundled() const {
    const auto name = path::filename(path);
    return !cuda_part_of(name).empty() && (contains(name, ".so.") || contains(name, "64_"));
}

std::vector<std::string> libraries_in(const Host& host, const std::string& folder, int depth) {
    std::vector<std::string> found;
    for (const auto& entry : host.entries(folder)) {
        const auto name = path::filename(entry);
        if (is_library_name(name)) found.push_back(entry);
        if (depth > 0 && !contains(name, ".") && name != "__pycache__")
            append(found, libraries_in(host, entry, depth - 1));
    }
    return found;
}

CompiledFiles read_compiled_files(const Host& host, const std::vector<std::string>& paths) {
    CompiledFiles files;
    for (const auto& path : paths) {
        CompiledFile file{.path = path};
        bool is_foreign = false;
        file.needed = read_binary(host, path, [&](ByteSource& whole) -> Fact<std::vector<std::string>> {
            // The headers take many small reads from few pages. The pointer owns nothing.
            PagedSource source({std::shared_ptr<ByteSource>(), &whole});
            file.size = source.size();
            is_foreign = file.size > 0 &&
                         binary::format_of(source) != (host.is_windows() ? binary::Format::pe : binary::Format::elf);
            if (is_foreign) return {};
            const binary::Module module(source);
            file.has_gpu_code = module.has_gpu_code();
            return {module.needed(), path};
        });
        if (!is_foreign) files.push_back(std::move(file));
    }
    return files;
}

CompiledFiles compiled_files_of(const Inventory& inventory, const Distribution& distribution, size_t most) {
    const Host& host = *inventory.host;
    auto listed = listed_libraries(host, distribution);
    if (listed.empty()) return read_compiled_files(host, libraries_built_in_place(inventory, distribution));
    std::erase_if(listed,
                  [&](const ListedFile& file) { return is_a_side_file(path::below(file.path, distribution.entry)); });
    if (listed.size() > most) {
        std::ranges::stable_sort(listed, std::greater{}, [](const ListedFile& file) {
            return std::pair<size_t, std::string_view>(file.size.size(), file.size);
        });
        listed.resize(most);
    }
    std::vector<std::string> paths;
    paths.reserve(listed.size());
    for (auto& file : listed) paths.push_back(std::move(file.path));
    return read_compiled_files(host, paths);
}

void add_libraries(const Host& host, const CompiledFiles& files, Package& package) {
    for (const auto& file : files) {
        if (file.needed.is_unknown())
            package.libraries.push_back({file.path, Fact<GpuCode>::unknown(file.needed.why())});
        if (!file.needed || !file.has_gpu_code || file.is_bundled()) continue;
        package.backend.fill_from({Backend::cuda, file.path});
        package.libraries.push_back({file.path, files::read_runnable_code(host, file.path)});
    }
}

std::vector<std::string> cuda_libraries_named_in(const Host& host, const CompiledFiles& files, uint64_t budget) {
    std::vector<std::string> names;
    for (const auto& file : files) {
        if (!file.needed || file.is_bundled()) continue;
        std::ignore = read_binary(host, file.path, [&](ByteSource& source) {
            const auto strings = binary::Module(source).constants();
            if (strings && strings->size <= budget) {
                budget -= strings->size;
                add_named_libraries(source, *strings, names);
            }
            return Fact<bool>{};
        });
    }
    return names;
}

std::optional<Version> cuda_shown_by(const std::string& library) {
    const auto [part, soname] = catalog::identify(library);
    const auto version = Version::parse_leading(soname);
    if (!version || (part != "cudart" && part != "cublas")) return std::nullopt;
    // All of CUDA 11 has the name 11.0, and cuBLAS had numbers of its own before that.
    if ((*version)[0] >= 11) return version->first(1);
    return part == "cudart" ? std::optional(version->up_to(2)) : std::nullopt;
}

}  // namespace cuwhy::gather
