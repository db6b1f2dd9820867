#include "gather/machine/toolkits.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/machine/toolkit.h"

namespace cuwhy::gather {
namespace {

std::vector<std::string> entries_of(const Host& host, const char* variable) {
    auto entries = host.folders_in(variable);
    std::erase(entries, "");
    return entries;
}

/// A folder may have only a link to another toolkit's nvcc, or a script that starts it.
std::string root_behind(const Host& host, const std::string& folder) {
    auto nvcc = host.real_path(nvcc_of(host.absolute(folder))).value_or(folder);
    // Debian's script leads to a bare compiler, whose other parts are in /usr.
    const auto script = nvcc == "/usr/bin/nvcc" ? "" : host.start_of(nvcc, 1024);
    for (const auto word : script.starts_with("#!") ? words(script, " \t\n\"'") : std::vector<std::string_view>{}) {
        if (word.starts_with('/') && word.ends_with("/bin/nvcc"))
            nvcc = host.real_path(std::string(word)).value_or(nvcc);
    }
    return path::parent(path::parent(nvcc));
}

class ToolkitFinder {
public:
    explicit ToolkitFinder(const Host& host) : host_(&host) {}

    /// Null if there is none in this folder. It is good until the next call.
    Toolkit* at(const std::string& named) {
        if (named.empty()) return nullptr;
        const auto root = root_behind(*host_, named);
        const auto known =
            std::ranges::find_if(toolkits, [&](const Toolkit& one) { return path::is_same(one.path, root); });
        if (known != toolkits.end()) return &*known;
        if (includes(refused_, root) || !is_toolkit(*host_, root)) {
            refused_.push_back(root);
            return nullptr;
        }
        return &toolkits.emplace_back(read_toolkit(*host_, root));
    }

    /// The one that has this folder, such as lib64 or extras/CUPTI/lib64.
    Toolkit* around(const std::string& entry) {
        constexpr int kDeepest = 4;
        auto folder = host_->real_path(entry).value_or("/");
        for (int depth = 0; depth <= kDeepest && !path::is_top(folder); ++depth, folder = path::parent(folder)) {
            Toolkit* toolkit = at(folder);
            if (toolkit != nullptr && path::is_same(toolkit->path, folder) && (depth <= 1 || !toolkit->shares_folders))
                return toolkit;
        }
        return nullptr;
    }

    /// Module files are programs in Tcl or Lua. They are not run: the folders that they name are enough.
    void in_module_file(const std::string& file, const std::string& name) {
        const auto text = host_->text_of(file);
        for (const auto word : words(text, " \t\r\n\"'(),{}=[]")) {
            Toolkit* toolkit = word.starts_with('/') && !contains(word, "$") ? around(std::string(word)) : nullptr;
            if (toolkit == nullptr || toolkit->shares_folders) continue;
            toolkit->origin = Toolkit::Origin::module;
            toolkit->module = before(name, ".lua");
            return;
        }
    }

    std::vector<Toolkit> toolkits;

private:
    const Host* host_;
    std::vector<std::string> refused_;
};

void follow_variables(const Host& host, ToolkitFinder& finder) {
    for (const auto& entry : entries_of(host, "PATH")) {
        // On Windows, PATH also leads to its DLLs.
        if (!host.exists(path::join(entry, host.is_windows() ? "nvcc.exe" : "nvcc")) && !contains(entry, "\\bin\\x64"))
            continue;
        if (Toolkit* toolkit = finder.around(entry)) toolkit->path_entries.push_back(entry);
    }
    const auto home = host.variable("CUDA_HOME").value_or("");
    if (Toolkit* toolkit = finder.at(home.empty() ? host.variable("CUDA_PATH").value_or("") : home))
        toolkit->is_home = true;
    finder.at(host.variable("CUDA_PATH").value_or(""));
    for (const auto& entry : entries_of(host, "LD_LIBRARY_PATH")) {
        // compat is a part of the driver, wherever it lies.
        Toolkit* toolkit = contains(entry, "/compat") ? nullptr : finder.around(entry);
        if (toolkit != nullptr) toolkit->library_path_entries.push_back(entry);
    }
}

std::vector<std::string> usual_places(const Host& host, const Fact<Python>& python) {
    std::vector<std::string> roots;
    if (python && python->kind == Python::Kind::conda)
        roots.push_back(host.is_windows() ? path::join(python->prefix, "Library") : python->prefix);
    for (const auto& folder : python ? python->search_path : std::vector<std::string>{}) {
        for (auto& root : host.entries(path::join(folder, "nvidia"), "cu1")) roots.push_back(std::move(root));
    }
    if (host.is_windows()) {
        append(roots, host.entries(path::join(host.program_files(), "NVIDIA GPU Computing Toolkit/CUDA"), "v"));
        return roots;
    }
    append(roots, host.entries("/usr/local", "cuda"));
    append(roots, host.entries("/opt", "cuda"));
    roots.emplace_back("/usr");
    const auto home = host.variable("HOME").value_or("");
    if (home.empty()) return roots;
    append(roots, host.entries(home, "cuda"));
    const auto environments = host.text_of(path::join(home, ".conda/environments.txt"));
    for (const auto prefix : words(environments, "\r\n")) {
        if (host.exists(nvcc_of(std::string(prefix)))) roots.emplace_back(prefix);
    }
    return roots;
}

}  // namespace

std::vector<Toolkit> read_toolkits(const Host& host, const Fact<Python>& python) {
    ToolkitFinder finder(host);
    for (const auto& nvcc : host.programs("nvcc")) {
        Toolkit* toolkit = finder.at(path::parent(path::parent(host.real_path(nvcc).value_or(nvcc))));
        if (toolkit != nullptr && finder.toolkits.size() == 1) toolkit->on_path = true;
    }
    follow_variables(host, finder);
    for (const auto& root : usual_places(host, python)) finder.at(root);
    if (Toolkit* toolkit = host.is_windows() ? nullptr : finder.at("/usr/local/cuda")) toolkit->is_default = true;
    for (const auto& folder : entries_of(host, "MODULEPATH")) {
        for (const std::string name : {"cuda", "CUDA", "cudatoolkit"}) {
            for (const auto& file : host.entries(path::join(folder, name))) {
                if (!path::filename(file).starts_with('.'))
                    finder.in_module_file(file, name + "/" + path::filename(file));
            }
        }
    }
    return std::move(finder.toolkits);
}

}  // namespace cuwhy::gather
