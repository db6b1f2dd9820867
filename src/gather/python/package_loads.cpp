#include "gather/python/package_loads.h"

#include <algorithm>
#include <set>

#include "base/path.h"
#include "base/text.h"
#include "catalog/library_names.h"
#include "gather/frameworks/common.h"

namespace cuwhy::gather {
namespace {

/// A file that no other of its package needs, so that it is Python which loads it, and all that comes with it.
struct EntryFile {
    const CompiledFile* file = nullptr;
    /// The CUDA libraries that it needs from elsewhere, and the package's own that are gone.
    std::set<std::string> wants;
    uint64_t gpu_bytes = 0;
    bool has_other_cuda = false;
};

/// auditwheel has copied it into the wheel.
bool is_grafted(const CompiledFile& file) { return path::parent(file.path).ends_with(".libs"); }

/// Its folder in site-packages.
std::string top_folder(const std::string& file, const Package& package) {
    return std::string(before(path::below(file, package.folder), "/"));
}

/// Whether the loader gives `user` this file. One in another top folder is loaded ahead by Python code.
bool leads_to(const CompiledFile& user, const CompiledFile& file, const Package& package) {
    return includes(user.needed.value_or(), path::filename(file.path)) &&
           (is_grafted(file) || top_folder(user.path, package) == top_folder(file.path, package));
}

EntryFile entry_at(const CompiledFile& first, const CompiledFiles& files, const Package& package) {
    EntryFile entry{.file = &first};
    std::vector reached{&first};
    for (size_t index = 0; index < reached.size(); ++index) {
        if (reached[index]->uses_gpu()) entry.gpu_bytes += reached[index]->size;
        for (const auto& name : reached[index]->needed.value_or()) {
            const auto own =
                std::ranges::find(files, name, [](const CompiledFile& file) { return path::filename(file.path); });
            if (own != files.end() && leads_to(*reached[index], *own, package)) add_once(reached, &*own);
            if (own == files.end() ? !cuda_part_of(name).empty() : !own->needed) entry.wants.insert(name);
            const auto cuda = cuda_shown_by(name);
            entry.has_other_cuda = entry.has_other_cuda || (cuda && cuda != package.cuda.value());
        }
    }
    return entry;
}

/// Files whose paths differ only in their numbers are for several CUDA releases or GPUs, and the package takes one.
std::string without_digits(std::string text) {
    std::erase_if(text, is_digit);
    return text;
}

/// Those that lead to the GPU, the largest first.
std::vector<EntryFile> entry_files(const CompiledFiles& files, const Package& package) {
    std::vector<EntryFile> entries;
    for (const auto& file : files) {
        const auto needs_it = [&](const CompiledFile& user) { return leads_to(user, file, package); };
        if (!file.needed || file.is_bundled() || is_grafted(file) || std::ranges::any_of(files, needs_it)) continue;
        auto entry = entry_at(file, files, package);
        if (!entry.has_other_cuda && (entry.gpu_bytes > 0 || !entry.wants.empty())) entries.push_back(std::move(entry));
    }
    // Of such choices, the oldest asks least.
    std::ranges::sort(entries, {}, [](const EntryFile& entry) { return entry.file->path; });
    std::set<std::string> kinds;
    std::erase_if(entries, [&](const EntryFile& one) { return !kinds.insert(without_digits(one.file->path)).second; });
    std::ranges::stable_sort(entries, std::greater{}, &EntryFile::gpu_bytes);
    return entries;
}

/// The start of the `__init__.py` of the import package that has this file.
std::string first_lines(const Host& host, const Package& package, const std::string& file) {
    constexpr size_t kRoomForImports = 20'000;
    return host.start_of(path::join(package.folder, top_folder(file, package) + "/__init__.py"), kRoomForImports);
}

/// The package's `__init__.py` imports it, under no `try` and no `if`.
bool is_imported_at_once(const Host& host, const Package& package, const std::string& file) {
    const auto name = path::filename(file);
    const auto source = first_lines(host, package, file);
    return std::ranges::any_of(words(source, "\n"), [&](std::string_view line) {
        return (line.starts_with("from ") || line.starts_with("import ")) &&
               includes(words(before(line, "#"), " .,()\r"), before(name, "."));
    });
}

/// Whether its path below the import package has one of these.
bool is_called(std::initializer_list<std::string_view> marks, const std::string& file, const Package& package) {
    const auto inside = lower(after(path::below(file, package.folder), "/"));
    return std::ranges::any_of(marks, [&](auto mark) { return contains(inside, mark); });
}

/// Its modules for the GPU are named so, beside others that do without: it can go on when they do not load.
bool has_a_way_without(const std::vector<EntryFile>& entries, const CompiledFiles& files, const Package& package) {
    const auto is_for_the_gpu = [&](const CompiledFile& file) {
        return is_called({"cuda", "gpu"}, file.path, package);
    };
    // A library that is no module is a backend, which the package opens by name and chooses among others like it.
    const auto is_a_module = [](const CompiledFile& file) { return !path::filename(file.path).starts_with("lib"); };
    const bool has_backends =
        std::ranges::none_of(entries, [&](const EntryFile& one) { return is_a_module(*one.file); });
    const auto is_for_the_cpu = [&](const CompiledFile& file) {
        return !is_for_the_gpu(file) && !file.uses_gpu() && !is_grafted(file) && (is_a_module(file) || has_backends);
    };
    return !package.extends_torch && std::ranges::any_of(files, is_for_the_cpu) &&
           std::ranges::all_of(entries, [&](const EntryFile& entry) { return is_for_the_gpu(*entry.file); });
}

std::vector<LoadStep> import_steps(const Host& host, const Package& package, const CompiledFiles& files) {
    constexpr size_t kMostEntries = 6;
    const auto entries = entry_files(files, package);
    const Need usual = has_a_way_without(entries, files, package) ? Need::gpu : Need::start;
    std::vector<LoadStep> steps;
    for (size_t index = 0; index < entries.size(); ++index) {
        const EntryFile& entry = entries[index];
        const auto& file = entry.file->path;
        // Whichever of them Python takes, it needs what all of them need.
        const bool asks_least = std::ranges::all_of(
            entries, [&](const EntryFile& other) { return std::ranges::includes(other.wants, entry.wants); });
        Need need = asks_least && !is_called({"plugin", "contrib"}, file, package) ? usual : Need::part;
        if (path::filename(file).starts_with("_C.") ||
            (index < kMostEntries && is_imported_at_once(host, package, file)))
            need = Need::start;
        if ((need != Need::part || index == 0) && steps.size() < kMostEntries)
            steps.push_back({.choices = {file}, .need = need});
    }
    std::ranges::stable_sort(steps, {}, &LoadStep::need);
    return steps;
}

/// Where a package that looks for its libraries finds them.
std::vector<std::string> wheel_folders(const Inventory& inventory) {
    const Host& host = *inventory.host;
    std::vector<std::string> folders;
    for (const auto& entry : inventory.search_path.entries()) {
        for (const auto* other : {"cutensor", "cusparselt"}) {
            if (includes(entry.names, other)) folders.push_back(path::join(path::join(entry.folder, other), "lib"));
        }
        if (!includes(entry.names, "nvidia")) continue;
        for (const auto& part : host.entries(path::join(entry.folder, "nvidia")))
            folders.push_back(path::join(part, part.ends_with("cuda_nvcc") ? "nvvm/lib64" : "lib"));
    }
    return folders;
}

/// Where other wheels that it requires, such as cutensor-cu12, keep libraries of CUDA.
std::vector<std::string> folders_of_requirements(const Inventory& inventory, const Package& package) {
    std::vector<std::string> folders;
    for (const auto& requirement : package.requirements) {
        const auto& name = requirement.package;
        const auto* wheel =
            contains(name, "-cu") && !name.starts_with("nvidia-") ? inventory.distribution(name) : nullptr;
        for (const auto& file :
             wheel == nullptr ? std::vector<ListedFile>{} : listed_libraries(*inventory.host, *wheel)) {
            if (!cuda_part_of(path::filename(file.path)).empty()) add_once(folders, path::parent(file.path));
        }
    }
    return folders;
}

std::vector<std::string> toolkit_folders(const Inventory& inventory) {
    const Host& host = *inventory.host;
    std::vector<std::string> folders;
    for (const auto& home : {inventory.installation.python.prefix, host.variable("CUDA_HOME").value_or(""),
                             host.variable("CUDA_PATH").value_or(""), std::string("/usr/local/cuda")}) {
        if (!home.empty())
            append(folders, {path::join(home, "lib64"), path::join(home, "lib"), path::join(home, "nvvm/lib64")});
    }
    return folders;
}

/// The Windows name of a library of CUDA; empty where it is not known.
std::string as_dll(const std::string& library) {
    const auto [part, soname] = catalog::identify(library);
    // The others have numbers there that the Linux name does not tell.
    const bool is_regular = includes(std::array{"cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse"}, part);
    if (!is_regular || !to_int(soname)) return "";
    return std::string(after(before(library, ".so"), "lib")) + "64_" + soname + ".dll";
}

/// There, Python code adds the folders of its own DLLs, so only what is opened by name can be followed.
std::vector<LoadStep> opened_dlls(const Inventory& inventory, const Package& package, const CompiledFiles& files,
                                  const std::vector<Opened>& opened) {
    auto folders = package.finds_wheels ? pathfinder_folders(inventory) : std::vector<std::string>{};
    for (const auto& file : files) add_once(folders, path::parent(file.path));
    std::vector<LoadStep> steps;
    for (const auto& [name, need] : opened) {
        if (auto dll = as_dll(name); !dll.empty()) steps.push_back(dll_step(inventory, dll, need, true, folders));
    }
    return steps;
}

}  // namespace

bool names_the_wheels(const Host& host, const Package& package, const CompiledFiles& files) {
    const auto module = std::ranges::find_if_not(files, is_grafted);
    const auto source = module == files.end() ? "" : first_lines(host, package, module->path);
    return (contains(source, "nvidia") && contains(source, "ctypes")) || contains(source, "pathfinder");
}

std::vector<LoadStep> package_loads(const Inventory& inventory, const Package& package, const CompiledFiles& files,
                                    const std::vector<Opened>& opened) {
    if (inventory.host->is_windows()) return opened_dlls(inventory, package, files, opened);
    auto steps = import_steps(*inventory.host, package, files);
    auto folders = package.finds_wheels ? wheel_folders(inventory) : std::vector<std::string>{};
    if (!steps.empty()) append(folders, folders_of_requirements(inventory, package));
    for (auto& step : steps) step.folders = folders;
    if (package.finds_wheels) append(folders, toolkit_folders(inventory));
    // Which of its files calls dlopen is not known, so the search path of the largest stands for it.
    const auto largest = std::ranges::max_element(
        files, {}, [](const CompiledFile& file) { return file.uses_gpu() && !file.is_bundled() ? file.size : 0; });
    std::string caller;
    if (!steps.empty() && !opened.empty() && largest->needed) {
        const auto name = path::filename(largest->path);
        const auto needs_it = [&](const CompiledFile& file) { return leads_to(file, *largest, package); };
        caller = std::ranges::any_of(files, needs_it) ? name : steps.front().choices.front();
    }
    for (const auto& [name, need] : opened) {
        LoadStep& step = steps.emplace_back(LoadStep{.need = need, .caller = caller, .folders = folders});
        // For a name without a number, it takes whichever release those folders have.
        for (const auto& folder : name.ends_with(".so") ? folders : std::vector<std::string>{})
            append(step.choices, inventory.host->entries(folder, name + "."));
        step.choices.push_back(name);
    }
    return steps;
}

}  // namespace cuwhy::gather
