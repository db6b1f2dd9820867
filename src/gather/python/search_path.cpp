#include "gather/python/search_path.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::gather {
namespace {

/// Distributions change where packages go by patching site.py.
struct Conventions {
    bool debian = false;
    bool upstream = true;
    bool fedora = false;
    bool lib64 = false;
    bool windows = false;
};

Conventions conventions_of(const Host& host, const Installation& installation) {
    if (host.is_windows()) return {.upstream = false, .windows = true};
    const auto site = host.text_of(path::join(installation.standard_library, "site.py"));
    if (installation.standard_library.empty() || site.empty()) return {.debian = true, .lib64 = true};
    const bool debian = contains(site, "dist-packages");
    return {.debian = debian,
            .upstream = !debian || installation.python.kind == Python::Kind::venv,
            .fedora = contains(site, "RPM_BUILD_ROOT"),
            .lib64 = contains(installation.standard_library, "/lib64/")};
}

std::vector<std::string> site_folders(const std::string& prefix, const std::string& library, Conventions conventions) {
    std::vector<std::string> folders;
    const auto add = [&](bool wanted, const std::string& below) {
        if (wanted) folders.push_back(path::join(prefix, below));
    };
    if (conventions.windows) folders = {prefix, path::join(prefix, "Lib/site-packages")};
    add(conventions.lib64, "lib64/" + library + "/site-packages");
    add(conventions.upstream, "lib/" + library + "/site-packages");
    add(conventions.debian, "local/lib/" + library + "/dist-packages");
    add(conventions.debian && library.starts_with("python3"), "lib/python3/dist-packages");
    add(conventions.debian, "lib/" + library + "/dist-packages");
    return folders;
}

std::optional<std::string> user_site(const Host& host, const Installation& installation) {
    if (host.is_windows()) return installation.user_site.empty() ? std::nullopt : std::optional(installation.user_site);
    const auto below = "lib/" + installation.library_name + "/site-packages";
    if (!host.variable("PYTHONNOUSERSITE").value_or("").empty()) return std::nullopt;
    if (const auto base = host.variable("PYTHONUSERBASE"); base && !base->empty()) return path::join(*base, below);
    if (const auto home = host.variable("HOME")) return path::join(*home, ".local/" + below);
    if (host.is_live()) return std::nullopt;

    // A tree does not say whose it is, unless only one of its users has packages.
    auto homes = host.entries("/home");
    homes.emplace_back("/root");
    std::erase_if(homes, [&](const auto& home) { return !host.is_folder(path::join(home, ".local/" + below)); });
    return homes.size() == 1 ? std::optional(path::join(homes.front(), ".local/" + below)) : std::nullopt;
}

/// The folders in calls such as `site.addsitedir("/a")`, by which uv lays one environment over others.
std::vector<std::string> added_sites(std::string_view line) {
    std::vector<std::string> folders;
    for (auto rest = after(line, "addsitedir("); !rest.empty(); rest = after(rest, "addsitedir(")) {
        if (rest.starts_with("__import__(")) rest = after(rest, "fsdecode(b");
        if (!rest.starts_with('"') && !rest.starts_with('\'')) continue;
        const auto literal = before(rest.substr(1), rest.substr(0, 1));
        auto& folder = folders.emplace_back();
        for (size_t at = 0; at < literal.size(); ++at) {
            const auto byte = literal.substr(at, 2) == "\\x" && at + 3 < literal.size()
                                  ? to_int(literal.substr(at + 2, 2), 16)
                                  : std::nullopt;
            if (literal[at] == '\\' && at + 1 < literal.size()) at += byte ? 3U : 1U;
            folder += byte ? static_cast<char>(*byte) : literal[at];
        }
    }
    return folders;
}

/// The quoted path after the quoted `name` in a dictionary of Python source.
std::optional<std::string> mapped_path(std::string_view source, const std::string& name) {
    for (const std::string quote : {"'", "\""}) {
        const auto value = trim(after(source, std::string(quote).append(name).append(quote).append(":")));
        if (value.starts_with(quote)) return replace_all(before(value.substr(1), quote), "\\\\", "\\");
    }
    return std::nullopt;
}

}  // namespace

SearchPath::SearchPath(const Host& host, const Installation& installation) : host_(&host) {
    if (!installation.path_file.empty()) {
        follow_path_file(installation.path_file);
        return;
    }
    for (const auto& folder : host.folders_in("PYTHONPATH")) add(host.absolute(folder), Site::python_path);
    const std::string& library = installation.library_name;
    if (library.empty()) return;

    const Conventions conventions = conventions_of(host, installation);
    const bool is_venv = installation.python.kind == Python::Kind::venv;
    const auto add_sites = [&](const std::string& prefix, Site site) {
        for (const auto& folder : site_folders(prefix, library, conventions)) add_site(folder, site);
    };
    if (is_venv) add_sites(installation.python.prefix, Site::own);
    if (!installation.sees_base_packages) return;
    if (const auto folder = user_site(host, installation))
        add_site(host.absolute(*folder), is_venv ? Site::inherited : Site::user);
    if (conventions.fedora) add_sites("/usr/local", is_venv ? Site::inherited : Site::own);
    add_sites(installation.base_prefix, is_venv ? Site::inherited : Site::own);
}

bool SearchPath::add(const std::string& folder, Site site) {
    if (const auto known = std::ranges::find(entries_, folder, &Entry::folder); known != entries_.end()) {
        // PYTHONPATH may name the environment's own folder, which an install reaches as usual.
        if (known->site != Site::python_path || site == Site::editable) return false;
        known->site = site;
        return true;
    }
    auto names = host_->list(folder);
    if (names.is_unknown()) unread_.push_back({"packages", names.why()});
    if (names) entries_.push_back({folder, site, std::move(*names)});
    return static_cast<bool>(names);
}

void SearchPath::add_site(const std::string& folder, Site site) {
    if (!add(folder, site)) return;
    // A copy: following a file adds entries.
    const auto names = std::ranges::find(entries_, folder, &Entry::folder)->names;
    for (const auto& name : names) {
        if (name.ends_with(".pth") && !name.starts_with('.')) follow_pth_file(folder, name, site);
    }
}

void SearchPath::follow_path_file(const std::string& file) {
    const auto folder = path::parent(file);
    const auto content = host_->text_of(file);
    bool imports_site = false;
    for (const auto raw : split(content, '\n')) {
        const auto line = trim(before(raw, "#"));
        imports_site = imports_site || line == "import site";
        if (!line.empty() && !line.starts_with("import ") && !line.ends_with(".zip"))
            add(path::normal(path::join(folder, line)), Site::own);
    }
    if (imports_site) add_site(path::join(folder, "Lib/site-packages"), Site::own);
}

void SearchPath::follow_pth_file(const std::string& folder, const std::string& name, Site site) {
    const auto content = host_->text_of(path::join(folder, name));
    for (const auto raw : split(content, '\n')) {
        const auto line = trim(raw);
        if (line.empty() || line.starts_with('#')) continue;
        if (!line.starts_with("import ") && !line.starts_with("import\t")) {
            const auto target = path::normal(path::join(folder, line));
            add(target, path::is_inside(target, folder) ? site : Site::editable);
            continue;
        }
        for (const auto& added : added_sites(line)) add_site(path::normal(path::join(folder, added)), Site::inherited);
        // setuptools puts its hook after the ordinary search, and scikit-build-core before it.
        const std::string module(trim(before(line.substr(std::string_view("import").size()), ";")));
        if (contains(module, "editable")) {
            hooks_.push_back(
                {host_->text_of(path::join(folder, module + ".py")), folder, !module.starts_with("__editable__")});
        }
    }
}

std::optional<SearchPath::Module> SearchPath::find_by_hook(const std::string& name, bool first) const {
    for (const auto& hook : hooks_) {
        auto target = hook.comes_first == first ? mapped_path(hook.source, name) : std::nullopt;
        if (target && path::filename(*target) == "__init__.py") target = path::parent(*target);
        if (target && host_->exists(path::join(*target, "__init__.py")))
            return Module{*target, Site::editable, hook.entry};
    }
    return std::nullopt;
}

std::optional<SearchPath::Module> SearchPath::find(const std::string& name) const {
    if (auto module = find_by_hook(name, true)) return module;
    for (const auto& entry : entries_) {
        // Without __init__.py, a folder is what an uninstall left behind, and Python looks further.
        const auto folder = path::join(entry.folder, name);
        if (includes(entry.names, name) && !host_->kind(path::join(folder, "__init__.py")).is_absent()) {
            return Module{folder, entry.site, entry.folder};
        }
        if (includes(entry.names, name + ".py")) return Module{folder + ".py", entry.site, entry.folder};
    }
    return find_by_hook(name, false);
}

}  // namespace cuwhy::gather
