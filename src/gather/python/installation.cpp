#include "gather/python/installation.h"

#include <map>

#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"
#include "catalog/packages.h"
#include "gather/python/interpreter.h"
#include "gather/python/records.h"
#include "gather/python/windows.h"

namespace cuwhy::gather {
namespace {

std::string prefix_around(const std::string& executable) { return path::parent(path::parent(executable)); }

/// RHEL 8's python3.6 is a link to platform-python3.6.
std::string plain_name(const std::string& executable) {
    const auto name = path::filename(executable);
    return name.starts_with("platform-") ? std::string(after(name, "-")) : name;
}

/// `python3.6m` and `python3.13t` keep their library in `python3.6` and `python3.13t`.
std::optional<std::string> library_name_from(std::string_view name) {
    const auto rest = after(name, "python");
    const auto series = Version::parse_leading(rest);
    if (!name.starts_with("python") || !series || series->size() != 2) return std::nullopt;
    return "python" + series->text() + (rest.substr(series->text().size()).starts_with('t') ? "t" : "");
}

/// For an interpreter whose own name has no version. conda adds links such as `python3.1`, which do not count.
std::optional<std::string> library_name_under(const Host& host, const std::string& prefix,
                                              const std::optional<Version>& stated) {
    std::optional<std::string> name;
    Version newest;
    for (const auto& folder : host.entries(path::join(prefix, "lib"), "python")) {
        const auto candidate = library_name_from(path::filename(folder));
        const auto series = Version::parse_leading(after(path::filename(folder), "python"));
        if (!candidate || !series || *series < newest || host.link_target(folder)) continue;
        if (stated && stated->series() != *series) continue;
        newest = *series;
        name = candidate;
    }
    if (!name && stated) name = "python" + stated->series().text();
    return name;
}

/// A free-threaded Python is also installed under the plain name, so only its library shows what it is.
void find_standard_library(const Host& host, std::string folder, Installation& found) {
    const std::array names{found.library_name, found.library_name + "t"};
    for (; !path::is_top(folder); folder = path::parent(folder)) {
        for (const auto& name : names) {
            for (const std::string lib : {"lib/", "lib64/"}) {
                const auto library = path::join(folder, lib + name);
                if (!host.exists(path::join(library, "os.py")) && !host.exists(path::join(library, "os.pyc"))) continue;
                found.base_prefix = folder;
                found.library_name = name;
                found.standard_library = library;
                return;
            }
        }
    }
}

void find_posix_base(const Host& host, const std::string& home, const std::optional<Version>& stated,
                     Installation& found) {
    Python& python = found.python;
    const auto real = host.real_path(python.executable).value_or(python.executable);
    const bool is_venv = python.kind == Python::Kind::venv;
    if (!is_venv) python.prefix = prefix_around(real);
    auto name = library_name_from(plain_name(real));
    if (!name) name = library_name_under(host, python.prefix, stated);
    if (!name) return;
    found.library_name = *name;

    // A venv's interpreter is a link to its base, or else a copy whose home is on record.
    const bool is_copy = is_venv && prefix_around(real) == host.real_path(python.prefix);
    found.base_prefix = is_copy ? path::parent(home) : prefix_around(real);
    const auto python_home = host.variable("PYTHONHOME").value_or("");
    if (!python_home.empty()) found.base_prefix = before(python_home, ":");
    // The home outranks the link: it may be a view of links to the base, with packages of its own.
    if (python_home.empty() && !home.empty()) find_standard_library(host, path::parent(home), found);
    if (found.standard_library.empty()) find_standard_library(host, found.base_prefix, found);
}

Fact<Version> full_version(const Host& host, const Installation& found, const Fact<Version>& stated) {
    const auto series = Version::parse_leading(after(found.library_name, "python")).value_or(Version{});
    const auto include = path::join(found.base_prefix, "include");
    for (const auto& headers : host.is_windows() ? std::vector{include} : host.entries(include, found.library_name)) {
        const auto path = path::join(headers, "patchlevel.h");
        const auto header = host.text_of(path);
        const auto version = Version::parse_leading(after(after(header, "#define PY_VERSION "), "\""));
        if (version && version->starts_with(series)) return {*version, path};
    }
    if (stated && stated->starts_with(series)) return stated;
    return {series, found.python.executable};
}

/// conda, mamba or micromamba, from the last command in the environment's history.
std::string conda_tool(const Host& host, const std::string& prefix) {
    const auto history = host.text_of(path::join(prefix, "conda-meta/history"));
    const auto last = history.rfind("# cmd:");
    const auto command =
        words(before(after(std::string_view(history).substr(std::min(last, history.size())), ":"), "\n"));
    const auto name = command.empty() ? "" : path::filename(command.front());
    std::string tool(before(name, "."));
    if (tool == "mamba" || tool == "micromamba") return tool;
    for (const auto* candidate : {"conda", "mamba", "micromamba"}) {
        if (!host.programs(candidate).empty()) return candidate;
    }
    return "conda";
}

Fact<std::string> venv_settings(const Host& host, const std::string& executable) {
    auto settings = host.read(path::join(prefix_around(executable), "pyvenv.cfg"));
    settings.fill_from(host.read(path::join(path::parent(executable), "pyvenv.cfg")));
    return settings;
}

/// As `site` reads them: capitals in a key do not matter, and the last line for a key counts.
std::map<std::string, std::string> parse_settings(const std::string& content) {
    std::map<std::string, std::string> settings;
    const auto text = decode_text(content);
    for (const auto line : words(text, "\r\n")) {
        if (contains(line, "=")) settings[lower(trim(before(line, "=")))] = trim(after(line, "="));
    }
    return settings;
}

/// From 3.7 on, Python reads the variable as a number, and 0 is the same as not set.
bool allows_user_site(const Host& host, const Version& version) {
    const auto value = host.variable("PYTHONNOUSERSITE").value_or("");
    return value.empty() || (to_int(trim(value)) == 0 && version >= Version{3, 7});
}

/// virtualenv before version 20 has no pyvenv.cfg.
void recognise_old_virtualenv(const Host& host, Installation& found) {
    const auto original = host.read(path::join(found.standard_library, "orig-prefix.txt"));
    if (!original) return;
    found.python.kind = Python::Kind::venv;
    found.sees_base_packages = !host.exists(path::join(found.standard_library, "no-global-site-packages.txt"));
    find_standard_library(host, std::string(trim(*original)), found);
}

Installation read_as_it_stands(const Host& host, const std::string& executable) {
    Installation found{.python = {.executable = executable}};
    Python& python = found.python;
    const auto file = venv_settings(host, executable);
    // Without it, the base's packages would be taken for the venv's.
    if (file.is_unknown()) {
        python.version = Fact<Version>::unknown(file.why());
        return found;
    }
    auto settings = parse_settings(file.value_or());
    auto stated = Fact<Version>::if_known(Version::parse_leading(settings["version"]), file.source());
    stated.fill_from(Fact<Version>::if_known(Version::parse_leading(settings["version_info"]), file.source()));

    if (file) {
        python.kind = Python::Kind::venv;
        python.prefix = prefix_around(executable);
        python.made_by_uv = settings.contains("uv");
        found.underlying_prefix = settings["extends-environment"];
        const auto inherits = settings.find("include-system-site-packages");
        found.sees_base_packages = inherits == settings.end() || lower(inherits->second) == "true";
    }
    const auto find_base = host.is_windows() ? find_windows_base : find_posix_base;
    find_base(host, settings["home"], stated.value(), found);
    if (found.library_name.empty()) {
        python.version = Fact<Version>::unknown(trouble_with(executable, msg("its standard library was not found")));
        return found;
    }
    python.free_threaded = found.library_name.ends_with('t');
    if (!file) {
        python.prefix = found.base_prefix;
        recognise_old_virtualenv(host, found);
    }
    if (python.kind == Python::Kind::standalone && host.is_folder(path::join(python.prefix, "conda-meta"))) {
        python.kind = Python::Kind::conda;
        python.conda_tool = conda_tool(host, python.prefix);
    }
    python.externally_managed = python.kind != Python::Kind::venv && !host.variable("PIP_BREAK_SYSTEM_PACKAGES") &&
                                host.exists(path::join(found.standard_library, "EXTERNALLY-MANAGED"));
    python.version = full_version(host, found, stated);
    found.allows_user_site = allows_user_site(host, *python.version);
    return found;
}

bool has_passing_framework(const Host& host, const Installation& overlay) {
    return std::ranges::any_of(list_distributions(SearchPath(host, overlay)), [&](const Distribution& one) {
        return framework_of(one.name) != Framework::none && !path::is_inside(one.entry, overlay.underlying_prefix);
    });
}

}  // namespace

bool is_interpreter(const Host& host, const std::string& executable) {
    if (host.is_windows()) return windows_series(host, executable) || venv_settings(host, executable);
    const auto real = host.real_path(executable).value_or(executable);
    const bool has_pythons_name = plain_name(real).starts_with("python");
    if (!path::filename(executable).starts_with("python") && !has_pythons_name) return false;
    if (venv_settings(host, executable) || host.is_folder(path::join(prefix_around(executable), "conda-meta")))
        return true;
    if (!has_pythons_name) return false;
    // In a tree, a script with Python's own name is all that there is to go by.
    return host.start_of(real, 2) != "#!" ||
           (!host.is_live() && library_name_under(host, prefix_around(real), std::nullopt));
}

Installation read_installation(const Host& host, const std::string& executable) {
    auto found = read_as_it_stands(host, executable);
    const auto lasting = found.underlying_prefix.empty() ? std::nullopt : interpreter_in(host, found.underlying_prefix);
    return lasting && !has_passing_framework(host, found) ? read_as_it_stands(host, *lasting) : found;
}

}  // namespace cuwhy::gather
