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

/// Without HOME, as under a service manager, Python asks the list of users.
std::optional<std::string> home_on_record(const Host& host) {
    const auto status = host.text_of("/proc/self/status");
    const auto ids = words(value_of(status, "Uid", ':').value_or(""));
    const auto users = host.text_of("/etc/passwd");
    for (const auto line : words(users, "\n")) {
        const auto fields = split(line, ':');
        if (fields.size() > 5 && !ids.empty() && fields[2] == ids.front()) return std::string(fields[5]);
    }
    return std::nullopt;
}

std::optional<std::string> user_site(const Host& host, const Installation& installation) {
    if (host.is_windows()) return installation.user_site.empty() ? std::nullopt : std::optional(installation.user_site);
    const auto below = "lib/" + installation.library_name + "/site-packages";
    if (const auto base = host.variable("PYTHONUSERBASE"); base && !base->empty()) return path::join(*base, below);
    if (host.is_live()) {
        const auto home = host.variable("HOME") ? host.variable("HOME") : home_on_record(host);
        return home ? std::optional(*home + "/.local/" + below) : std::nullopt;
    }

    // A tree does not say whose it is, unless only one of its users has packages.
    auto homes = host.entries("/home");
    homes.emplace_back("/root");
    std::erase_if(homes, [&](const auto& home) { return !host.is_folder(path::join(home, ".local/" + below)); });
    return homes.size() == 1 ? std::optional(path::join(homes.front(), ".local/" + below)) : std::nullopt;
}

/// The value of the string literal at the start. Empty for other Python source.
std::string literal_argument(std::string_view source) {
    // So uv writes a path that is not plain text.
    source = source.starts_with("__import__(") ? after(source, "fsdecode(b") : trim(source);
    const bool is_raw = source.starts_with('r');
    if (is_raw) source.remove_prefix(1);
    if (!source.starts_with('"') && !source.starts_with('\'')) return "";
    const auto literal = before(source.substr(1), source.substr(0, 1));
    if (is_raw) return std::string(literal);
    std::string value;
    for (size_t at = 0; at < literal.size(); ++at) {
        const auto byte = literal.substr(at, 2) == "\\x" && at + 3 < literal.size()
                              ? to_int(literal.substr(at + 2, 2), 16)
                              : std::nullopt;
        if (literal[at] == '\\' && at + 1 < literal.size()) at += byte ? 3U : 1U;
        value += byte ? static_cast<char>(*byte) : literal[at];
    }
    return value;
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
        // In a venv the two are one folder, whose packages must not count twice.
        auto here = conventions;
        here.lib64 = here.lib64 && host.link_target(path::join(prefix, "lib64")) != "lib";
        for (const auto& folder : site_folders(prefix, library, here)) add_site(folder, site);
    };
    if (is_venv) add_sites(installation.python.prefix, Site::own);
    if (!installation.sees_base_packages) return;
    if (const auto folder = installation.allows_user_site ? user_site(host, installation) : std::nullopt)
        add_site(host.absolute(*folder), is_venv ? Site::inherited : Site::user);
    if (conventions.fedora && installation.allows_user_site && !host.variable("RPM_BUILD_ROOT"))
        add_sites("/usr/local", is_venv ? Site::inherited : Site::own);
    add_sites(installation.base_prefix, is_venv ? Site::inherited : Site::own);
}

std::vector<SearchPath::Entry>::iterator SearchPath::add(const std::string& folder, Site site) {
    if (const auto known = std::ranges::find(entries_, folder, &Entry::folder); known != entries_.end()) {
        // PYTHONPATH or a .pth file may name the environment's own folder, which an install reaches as usual.
        const bool was_only_named = known->site == Site::python_path || known->site == Site::editable;
        if (was_only_named && site != Site::editable) known->site = site;
        return known;
    }
    auto names = host_->list(folder);
    if (names.is_unknown()) unread_.push_back({"packages", names.why()});
    return names ? entries_.insert(entries_.end(), {folder, site, std::move(*names)}) : entries_.end();
}

void SearchPath::add_site(const std::string& folder, Site site) {
    if (!sites_.insert(folder).second) return;
    const auto entry = add(folder, site);
    if (entry == entries_.end()) return;
    // A copy: following a file adds entries.
    const auto names = entry->names;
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
    if (!imports_site) return;
    for (const auto& site : site_folders(folder, "", {.upstream = false, .windows = true})) add_site(site, Site::own);
}

void SearchPath::follow_pth_file(const std::string& folder, const std::string& name, Site site) {
    const auto content = host_->text_of(path::join(folder, name));
    for (const auto raw : words(content, "\r\n")) {
        // Spaces at the start are a part of the path.
        const auto line = raw.substr(0, raw.find_last_not_of(" \t") + 1);
        if (line.empty() || line.starts_with('#')) continue;
        if (!line.starts_with("import ") && !line.starts_with("import\t")) {
            const auto target = path::normal(path::join(folder, line));
            add(target, path::is_inside(target, folder) ? site : Site::editable);
            continue;
        }
        follow_code(line);
        // setuptools puts its hook after the ordinary search, and scikit-build-core before it.
        const std::string module(trim(before(line.substr(std::string_view("import").size()), ";")));
        if (contains(module, "editable")) {
            hooks_.push_back(
                {host_->text_of(path::join(folder, module + ".py")), folder, !module.starts_with("__editable__")});
        }
    }
}

void SearchPath::follow_code(std::string_view line) {
    for (auto rest = line; !rest.empty(); rest = after(rest, ";")) {
        const auto statement = trim(before(rest, ";"));
        const auto folder_in = [&](std::string_view call) {
            // What follows a condition may not be run.
            const bool is_plain = contains(statement, call) && !contains(before(statement, call), " ");
            const auto named = is_plain ? literal_argument(after(rest, call)) : "";
            return named.empty() ? std::nullopt : std::optional(host_->absolute(named));
        };
        if (const auto folder = folder_in("addsitedir(")) add_site(*folder, Site::inherited);
        if (const auto folder = folder_in("sys.path.append(")) add(*folder, Site::editable);
        if (const auto folder = folder_in("sys.path.insert(0,")) {
            const auto entry = add(*folder, Site::editable);
            if (entry != entries_.end()) std::rotate(entries_.begin(), entry, std::next(entry));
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
