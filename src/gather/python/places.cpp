#include "gather/python/places.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::gather {
namespace {

using Folders = std::vector<std::string>;

Folders in_homes(const Host& host, std::string_view name) {
    auto folders = homes_of(host);
    for (auto& folder : folders) folder = path::join(folder, name);
    return folders;
}

/// `name` in the folder that a variable names, or else in each of the usual ones.
Folders in_variable_or(const Host& host, const char* variable, Folders usual, std::string_view name = ".") {
    if (const auto named = host.variable(variable).value_or(""); !named.empty()) usual = {host.absolute(named)};
    for (auto& folder : usual) folder = path::normal(path::join(folder, name));
    return usual;
}

Folders entries_of(const Host& host, const Folders& stores) {
    Folders prefixes;
    for (const auto& store : stores) append(prefixes, host.entries(store));
    return prefixes;
}

}  // namespace

Folders homes_of(const Host& host) {
    if (!host.home().empty()) return {host.home()};
    auto homes = host.is_live() ? Folders{} : host.entries(host.is_windows() ? "C:\\Users" : "/home");
    if (!host.is_windows()) homes.emplace_back("/root");
    return homes;
}

Folders data_folders(const Host& host, std::string_view name) {
    return host.is_windows() ? in_variable_or(host, "APPDATA", in_homes(host, "AppData/Roaming"), name)
                             : in_variable_or(host, "XDG_DATA_HOME", in_homes(host, ".local/share"), name);
}

Folders conda_prefixes(const Host& host) {
    Folders prefixes;
    for (const auto& file : in_homes(host, ".conda/environments.txt")) {
        const auto registered = host.text_of(file);
        for (const auto line : words(registered, "\r\n")) prefixes.emplace_back(line);
    }
    auto roots = in_variable_or(host, "MAMBA_ROOT_PREFIX", data_folders(host, "mamba"));
    if (const auto conda = host.variable("CONDA_EXE")) roots.push_back(path::parent(path::parent(*conda)));
    for (const auto* name : {"anaconda3", "miniconda3", "miniforge3", "mambaforge", "micromamba", ".conda"}) {
        append(roots, in_homes(host, name));
        if (host.is_windows()) roots.push_back(path::join("C:\\ProgramData", name));
    }
    if (!host.is_windows()) roots.emplace_back("/opt/conda");
    for (const auto& root : roots) {
        if (!host.is_folder(root)) continue;
        prefixes.push_back(root);
        append(prefixes, host.entries(path::join(root, "envs")));
    }
    for (const auto* name : {"CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"})
        append(prefixes, entries_of(host, host.folders_in(name)));
    return prefixes;
}

Folders poetry_stores(const Host& host) {
    const auto caches = host.is_windows()
                            ? in_variable_or(host, "LOCALAPPDATA", in_homes(host, "AppData/Local"), "pypoetry/Cache")
                            : in_variable_or(host, "XDG_CACHE_HOME", in_homes(host, ".cache"), "pypoetry");
    return in_variable_or(host, "POETRY_VIRTUALENVS_PATH",
                          in_variable_or(host, "POETRY_CACHE_DIR", caches, "virtualenvs"));
}

Folders managed_prefixes(const Host& host) {
    Folders prefixes;
    for (const auto* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) append(prefixes, in_variable_or(host, name, {}));
    append(prefixes, conda_prefixes(host));
    const auto pyenv = in_homes(host, host.is_windows() ? ".pyenv/pyenv-win" : ".pyenv");
    for (const auto& stores :
         {in_variable_or(host, "WORKON_HOME", in_homes(host, ".virtualenvs")), data_folders(host, "virtualenvs"),
          in_variable_or(host, "PYENV_ROOT", pyenv, "versions"), poetry_stores(host),
          in_variable_or(host, "UV_PYTHON_INSTALL_DIR", data_folders(host, "uv/python")),
          in_variable_or(host, "UV_TOOL_DIR", data_folders(host, "uv/tools")),
          in_variable_or(host, "PIPX_HOME", data_folders(host, "pipx"), "venvs")})
        append(prefixes, entries_of(host, stores));
    return prefixes;
}

}  // namespace cuwhy::gather
