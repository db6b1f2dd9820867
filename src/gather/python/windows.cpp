#include "gather/python/windows.h"

#include "base/path.h"
#include "base/text.h"
#include "binary/pe.h"

namespace cuwhy::gather {
namespace {

constexpr std::string_view kStorePackage = "PythonSoftwareFoundation.Python.";
constexpr std::string_view kStorePublisher = "_qbz5n2kfra8p0";

/// The user's AppData\Roaming or AppData\Local. A tree has one for each of its users.
std::vector<std::string> app_data(const Host& host, const char* variable, const std::string& name) {
    if (const auto folder = host.variable(variable)) return {*folder};
    auto folders = host.is_live() ? std::vector<std::string>{} : host.entries("C:\\Users");
    for (auto& folder : folders) folder = path::join(folder, "AppData/" + name);
    return folders;
}

/// The Store's python.exe is an alias. Where it cannot be followed, the folders beside it show what is installed.
std::optional<Version> store_series(const Host& host, const std::string& real) {
    const auto folder = path::parent(real);
    std::optional<Version> newest;
    for (const auto& place :
         lower(folder).ends_with("\\microsoft\\windowsapps") ? host.entries(folder) : std::vector{folder})
        newest = std::max(newest, Version::parse_leading(after(path::filename(place), kStorePackage)));
    return newest;
}

/// python312.dll
std::optional<Version> series_of_dll(const Host& host, const std::string& folder) {
    std::optional<Version> newest;
    for (const auto& name : host.list(folder).value_or()) {
        const auto digits =
            name.starts_with("python") && name.ends_with(".dll") ? leading_number(after(name, "python")) : "";
        if (digits.size() > 1) newest = std::max(newest, Version::parse_plain(std::string(digits).insert(1, ".")));
    }
    return newest;
}

std::string user_site_of(const Host& host, const Installation& found, const Version& series) {
    auto bases = found.is_from_store ? app_data(host, "LOCALAPPDATA", "Local") : app_data(host, "APPDATA", "Roaming");
    const auto package = std::string(kStorePackage) + series.text() + std::string(kStorePublisher);
    for (auto& base : bases)
        base = path::join(base, found.is_from_store ? "Packages/" + package + "/LocalCache/local-packages" : "Python");
    if (const auto named = host.variable("PYTHONUSERBASE").value_or(""); !named.empty()) bases = {named};

    const auto name =
        "Python" + replace_all(after(found.library_name, "python"), ".", "") + (found.python.is_32_bit ? "-32" : "");
    for (auto& base : bases) base = path::join(base, name + "/site-packages");
    if (bases.size() > 1) std::erase_if(bases, [&](const auto& folder) { return !host.is_folder(folder); });
    return bases.size() == 1 ? bases.front() : "";
}

/// PEP 514
std::vector<std::string> pythons_in_registry(const Host& host) {
    std::vector<std::string> found;
    for (const std::string top : {R"(HKCU\Software\Python\PythonCore)", R"(HKLM\Software\Python\PythonCore)"}) {
        for (const auto& tag : host.registry_keys(top)) {
            const auto key = top + "\\" + tag + "\\InstallPath";
            const auto executable = host.registry_text(key, "ExecutablePath");
            found.push_back(executable.empty() ? path::join(host.registry_text(key, ""), "python.exe") : executable);
        }
    }
    return found;
}

/// For a tree, whose registry is not read.
std::vector<std::string> pythons_in_usual_folders(const Host& host) {
    std::vector<std::string> found;
    auto tops = app_data(host, "LOCALAPPDATA", "Local");
    for (auto& top : tops) {
        found.push_back(path::join(top, "Microsoft/WindowsApps/python.exe"));
        top = path::join(top, "Programs/Python");
    }
    append(tops, {host.program_files(), "C:\\"});
    for (const auto& top : tops) {
        for (const auto& folder : host.entries(top, "Python3")) found.push_back(path::join(folder, "python.exe"));
    }
    return found;
}

}  // namespace

std::optional<Version> windows_series(const Host& host, const std::string& executable) {
    const auto real = host.real_path(executable).value_or(executable);
    const auto name = lower(path::filename(real));
    if (!name.starts_with("python") || !name.ends_with(".exe")) return std::nullopt;
    const auto series = store_series(host, real);
    return series ? series : series_of_dll(host, path::parent(real));
}

void find_windows_base(const Host& host, const std::string& home, const std::optional<Version>& stated,
                       Installation& found) {
    Python& python = found.python;
    const auto named = python.kind == Python::Kind::venv ? path::join(home, "python.exe") : python.executable;
    const auto real = host.real_path(named).value_or(named);
    found.base_prefix = path::parent(real);
    const auto series = stated ? stated->series() : windows_series(host, real);
    if (!series) return;

    const auto imports = read_binary(host, python.executable, [&](ByteSource& file) {
        python.is_32_bit = binary::is_pe(file) && binary::pe_machine(file) == binary::PeMachine::x86;
        return Fact(binary::is_pe(file) ? binary::pe_imports(file) : std::vector<std::string>{}, "");
    });
    const auto stem = "python" + replace_all(series->text(), ".", "");
    // A venv's python.exe is only a launcher, but has this name beside it.
    const auto threaded_twin = path::join(path::parent(python.executable), "python" + series->text() + "t.exe");
    const bool free_threaded =
        python.kind == Python::Kind::venv ? host.exists(threaded_twin) : includes(imports.value_or(), stem + "t.dll");
    found.library_name = "python" + series->text() + (free_threaded ? "t" : "");
    found.standard_library = path::join(found.base_prefix, "Lib");
    found.is_from_store = store_series(host, real).has_value();
    for (const auto& name : {std::string("python._pth"), stem + "._pth"}) {
        if (host.exists(path::join(found.base_prefix, name))) found.path_file = path::join(found.base_prefix, name);
    }
    if (found.path_file.empty()) found.user_site = user_site_of(host, found, *series);
}

std::vector<std::string> registered_pythons(const Host& host) {
    auto found = host.is_live() ? pythons_in_registry(host) : pythons_in_usual_folders(host);
    std::erase_if(found, [&](const auto& one) {
        return !path::is_absolute(one) || !host.exists(one) || !windows_series(host, one);
    });
    const auto wanted = Version::parse_leading(host.variable("PY_PYTHON").value_or(""));
    std::ranges::stable_sort(found, std::greater(), [&](const std::string& one) {
        const auto series = windows_series(host, one);
        return std::pair(wanted && series == wanted, series);
    });
    return found;
}

std::optional<std::string> portable_python(const Host& host) {
    // ComfyUI's folder is spelled so.
    for (const auto* name : {"python_embeded", "../python_embeded", "python_embedded"}) {
        auto executable = host.absolute(path::join(name, "python.exe"));
        if (host.exists(executable)) return executable;
    }
    return std::nullopt;
}

}  // namespace cuwhy::gather
