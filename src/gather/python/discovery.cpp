#include "gather/python/discovery.h"

#include <deque>

#include "base/path.h"
#include "base/text.h"
#include "gather/python/editors.h"
#include "gather/python/installation.h"
#include "gather/python/interpreter.h"
#include "gather/python/places.h"
#include "gather/python/windows.h"

namespace cuwhy::gather {
namespace {

/// Beside the usual names, those of ComfyUI's portable folder, which is spelled so, and of the web UIs'.
constexpr std::array kProjectPrefixes{".venv",
                                      "venv",
                                      "env",
                                      ".env",
                                      ".conda",
                                      ".pixi/envs/default",
                                      "python_embeded",
                                      "../python_embeded",
                                      "python_embedded",
                                      "system/python",
                                      "installer_files/env",
                                      "portable_env"};

void add_prefix(const Host& host, const std::string& prefix, FoundPythons& found) {
    if (auto executable = interpreter_in(host, path::normal(prefix))) found.push_back({std::move(*executable)});
}

/// Drops what is no interpreter, and joins the names of each environment.
FoundPythons distinct(const Host& host, FoundPythons all) {
    FoundPythons kept;
    std::map<std::pair<std::string, Variables>, size_t> places;
    for (auto& one : all) {
        if (!is_interpreter(host, one.executable)) continue;
        const auto [place, is_new] =
            places.try_emplace({identity_of_python(host, one.executable), one.variables}, kept.size());
        if (is_new) kept.push_back({one.executable, {}, one.variables});
        for (auto& role : one.roles) add_once(kept[place->second].roles, std::move(role));
    }
    return kept;
}

std::string name_in(const Host& host, const std::string& file, char separator) {
    const auto text = host.text_of(file);
    return std::string(trim(before(value_of(text, "name", separator).value_or(""), "#"), "\"' "));
}

/// Poetry calls one NAME-HASH-py3.12. Two hashes are two folders of one name, and then neither is taken.
std::vector<std::string> poetrys_prefixes(const Host& host, const std::string& folder) {
    constexpr size_t kHashSize = 8;
    if (!host.exists(path::join(folder, "poetry.lock"))) return {};
    const auto start = normal_package_name(name_in(host, path::join(folder, "pyproject.toml"), '=')) + "-";
    std::vector<std::string> prefixes;
    std::vector<std::string> hashes;
    for (const auto& store : poetry_stores(host)) {
        for (auto& prefix : host.entries(store, start)) {
            const auto rest = path::filename(prefix).substr(start.size());
            if (rest.rfind("-py") != kHashSize) continue;
            add_once(hashes, rest.substr(0, kHashSize));
            prefixes.push_back(std::move(prefix));
        }
    }
    return hashes.size() == 1 ? prefixes : std::vector<std::string>{};
}

std::vector<std::string> condas_prefixes(const Host& host, const std::string& folder) {
    const auto name = name_in(host, path::join(folder, "environment.yml"), ':');
    auto prefixes = name.empty() ? std::vector<std::string>{} : conda_prefixes(host);
    std::erase_if(prefixes, [&](const std::string& prefix) { return path::filename(prefix) != name; });
    return prefixes;
}

bool shows_an_environment(const std::vector<std::string>& names) {
    return std::ranges::any_of(std::array{"pyvenv.cfg", "conda-meta", "python.exe"},
                               [&](const char* sign) { return includes(names, sign); });
}

bool is_worth_entering(std::string_view name) {
    if (name.starts_with('.')) return contains(name, "env") || name == ".conda" || name == ".pixi";
    return !includes(std::array{"node_modules", "__pycache__", "site-packages", "AppData", "Windows", "proc", "sys"},
                     name);
}

/// People unpack these programs in a few places, and start them with a click.
FoundPythons portable_pythons(const Host& host, std::vector<Unknown>& unread) {
    std::vector<std::string> tops;
    for (const auto& home : homes_of(host)) {
        for (const auto* name : {".", "Desktop", "Documents", "Downloads"}) tops.push_back(path::join(home, name));
    }
    if (host.is_windows()) append(tops, {"C:\\", "D:\\"});
    FoundPythons found;
    for (const auto& top : tops) {
        for (const auto& name : host.list(top).value_or()) {
            const auto is_named = [&](const char* word) { return contains(lower(name), word); };
            if (std::ranges::any_of(std::array{"comfyui", "webui", "fooocus"}, is_named))
                append(found, pythons_below(host, path::normal(path::join(top, name)), unread));
        }
    }
    return found;
}

}  // namespace

std::string identity_of_python(const Host& host, const std::string& executable) {
    const Python python = read_installation(host, executable).python;
    const auto prefix = python.prefix.empty() ? executable : host.real_path(python.prefix).value_or(python.prefix);
    return (host.is_windows() ? lower(prefix) : prefix) + ":" + python.version.value_or().series().text();
}

FoundPythons pythons_of_project(const Host& host, const std::string& folder) {
    FoundPythons found;
    if (auto chosen = choice_of_vs_code(host, folder)) found.push_back({std::move(*chosen), {"VS Code"}});
    if (const auto named = host.variable("UV_PROJECT_ENVIRONMENT"); named && host.exists(path::join(folder, "uv.lock")))
        add_prefix(host, path::join(folder, *named), found);
    for (const auto* name : kProjectPrefixes) {
        const auto prefix = path::normal(path::join(folder, name));
        if (host.is_folder(prefix)) add_prefix(host, prefix, found);
    }
    for (const auto& prefix : poetrys_prefixes(host, folder)) add_prefix(host, prefix, found);
    for (const auto& prefix : condas_prefixes(host, folder)) add_prefix(host, prefix, found);
    return distinct(host, std::move(found));
}

FoundPythons pythons_of_working_folder(const Host& host) {
    const auto folder = host.working_folder();
    auto found = pythons_of_project(host, folder);
    for (const auto& name : host.list(folder).value_or()) {
        if (contains(name, "env") && host.is_folder(name)) add_prefix(host, path::join(folder, name), found);
    }
    std::vector<Unknown> stale;
    for (auto& kernel : path::is_top(folder) ? FoundPythons{} : jupyter_kernels(host, {}, stale)) {
        if (path::is_inside(kernel.executable, folder)) found.push_back(std::move(kernel));
    }
    return distinct(host, std::move(found));
}

FoundPythons pythons_below(const Host& host, const std::string& folder, std::vector<Unknown>& unread) {
    constexpr int kDeepest = 4;
    constexpr size_t kMostEntries = 20'000;
    // More than this is a data set.
    constexpr size_t kMostInAFolder = 1000;
    FoundPythons found;
    size_t entries = 0;
    for (std::deque<std::pair<std::string, int>> waiting{{folder, 0}}; !waiting.empty(); waiting.pop_front()) {
        const auto [place, depth] = waiting.front();
        const auto names = host.list(place).value_or();
        const bool is_environment = shows_an_environment(names) || path::filename(place) == "portable_env";
        if (is_environment) add_prefix(host, place, found);
        if (depth == kDeepest || (depth > 0 && (is_environment || names.size() > kMostInAFolder))) continue;
        for (const auto& name : names) {
            if (++entries == kMostEntries)
                unread.push_back({"environments", msg("{folder} has too many files to search them all for Pythons. Run "
                                                      "cuwhy in a folder below it",
                                                      {{"folder", folder}})});
            if (entries >= kMostEntries) break;
            auto next = path::join(place, name);
            if (!is_worth_entering(name) || !host.is_folder(next)) continue;
            // A link may be an environment, and is followed no further.
            const int next_depth = host.link_target(next) ? kDeepest : depth + 1;
            waiting.emplace_back(std::move(next), next_depth);
        }
    }
    return distinct(host, std::move(found));
}

std::vector<std::string> installed_pythons(const Host& host) {
    std::vector<std::string> executables;
    for (const auto* name : {"python", "python3"}) {
        for (const auto& program : host.programs(name))
            add_once(executables, behind_pyenv_shim(host, program).value_or(program));
    }
    if (host.is_windows()) append(executables, registered_pythons(host));
    for (const auto& prefix : managed_prefixes(host)) {
        if (auto executable = interpreter_in(host, prefix)) add_once(executables, std::move(*executable));
    }
    return executables;
}

FoundPythons all_pythons(const Host& host, std::vector<Unknown>& unread) {
    auto found = pythons_of_project(host, host.working_folder());
    append(found, pythons_below(host, host.working_folder(), unread));
    for (auto& executable : installed_pythons(host)) found.push_back({std::move(executable)});
    append(found, portable_pythons(host, unread));
    found = distinct(host, std::move(found));
    std::vector<std::string> prefixes;
    for (const auto& one : found) prefixes.push_back(read_installation(host, one.executable).python.prefix);
    append(found, jupyter_kernels(host, prefixes, unread));
    return distinct(host, std::move(found));
}

}  // namespace cuwhy::gather
