#include "gather/machine/compilers.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::gather {
namespace {

/// From its name, as in gcc-12, or from the folder of its own parts.
Fact<Version> compiler_version(const Host& host, const std::string& real, bool is_clang) {
    const auto name = path::filename(real);
    if (const auto version = Version::parse_plain(name.substr(name.rfind('-') + 1))) return {*version, real};
    const auto prefix = path::parent(path::parent(real));
    std::vector<std::string> folders;
    if (is_clang) {
        folders = host.entries(path::join(prefix, "lib/clang"));
    } else {
        for (const auto* top : {"libexec/gcc", "lib/gcc"}) {
            for (const auto& target : host.entries(path::join(prefix, top))) append(folders, host.entries(target));
        }
    }
    std::vector<Version> versions;
    for (const auto& folder : folders) {
        const auto version = Version::parse_plain(path::filename(folder));
        if (version && (is_clang || host.exists(path::join(folder, "cc1plus")))) add_once(versions, version->first(1));
    }
    return versions.size() == 1 ? Fact(versions.front(), real)
                                : Fact<Version>::unknown(trouble_with(real, msg("its files do not show its version")));
}

std::optional<HostCompiler> compiler_at(const Host& host, const std::string& path) {
    const auto real = host.real_path(path).value_or(path);
    // A cache's link passes the work to the next compiler on PATH.
    if (!host.exists(real) || path::filename(real).ends_with("ccache")) return std::nullopt;
    const bool is_clang = contains(path::filename(real), "clang");
    return HostCompiler{path, is_clang, compiler_version(host, real, is_clang)};
}

/// PyTorch hands $CC to nvcc as -ccbin, and the last such flag counts.
std::string name_asked_for(const Host& host) {
    const auto cc = host.variable("CC").value_or("");
    const auto flags = host.variable("NVCC_PREPEND_FLAGS").value_or("") +
                       (words(cc).empty() ? "" : " -ccbin " + std::string(words(cc).back())) + " " +
                       host.variable("NVCC_APPEND_FLAGS").value_or("");
    const auto parts = words(flags, " =");
    auto name = host.variable("NVCC_CCBIN").value_or("");
    for (size_t index = 1; index < parts.size(); ++index) {
        if (parts[index - 1] == "-ccbin" || parts[index - 1] == "--compiler-bindir") name = parts[index];
    }
    if (name.empty()) return "gcc";
    return contains(name, "/") && host.is_folder(name) ? path::join(name, "gcc") : name;
}

std::vector<std::string> visual_studios(const Host& host) {
    std::vector<std::string> folders;
    const auto data = host.variable("ProgramData").value_or("C:\\ProgramData");
    for (const auto& record : host.entries(path::join(data, "Microsoft/VisualStudio/Packages/_Instances"))) {
        const auto state = host.text_of(path::join(record, "state.json"));
        const auto folder = before(after(after(state, "\"installationPath\""), "\""), "\"");
        if (!folder.empty()) add_once(folders, replace_all(folder, "\\\\", "\\"));
    }
    for (const auto& top : {host.program_files(), host.program_files() + " (x86)"}) {
        for (const auto& year : host.entries(path::join(top, "Microsoft Visual Studio"))) {
            for (auto& edition : host.entries(year)) add_once(folders, std::move(edition));
        }
    }
    return folders;
}

/// Its folder has its version: VC\Tools\MSVC\14.38.33130\bin\Hostx64\x64\cl.exe.
HostCompiler msvc_at(const std::string& path) {
    const auto version = Version::parse_leading(after(lower(path), "\\tools\\msvc\\"));
    return {path, false,
            version ? Fact(version->up_to(2), path)
                    : Fact<Version>::unknown(trouble_with(path, msg("its files do not show its version")))};
}

/// The one on PATH; without one, setuptools takes the newest that is installed.
BuildTools read_msvc(const Host& host) {
    BuildTools tools{.compiler = Fact<HostCompiler>::absent()};
    for (const auto& studio : visual_studios(host)) {
        for (const auto& toolset : host.entries(path::join(studio, "VC/Tools/MSVC"))) {
            const auto program = path::join(toolset, "bin/Hostx64/x64/cl.exe");
            if (host.exists(program)) tools.other_compilers.push_back(msvc_at(program));
        }
    }
    std::ranges::sort(tools.other_compilers, std::greater(),
                      [](const HostCompiler& one) { return one.version.value(); });
    if (!tools.other_compilers.empty()) tools.compiler = {tools.other_compilers.front(), "Visual Studio"};
    if (const auto on_path = host.programs("cl"); !on_path.empty()) tools.compiler = {msvc_at(on_path.front()), "PATH"};
    return tools;
}

}  // namespace

BuildTools read_build_tools(const Host& host, const Facts& facts) {
    if (host.is_windows()) return read_msvc(host);
    const auto name = name_asked_for(host);
    auto places = contains(name, "/") ? std::vector{name} : host.programs(name);
    // nvcc puts its own folder first on PATH.
    if (const Toolkit* toolkit = facts.compiling_toolkit())
        places.insert(places.begin(), path::join(path::join(toolkit->path, "bin"), name));

    BuildTools tools{.compiler = Fact<HostCompiler>::absent()};
    for (const auto& place : places) {
        if (auto compiler = tools.compiler ? std::nullopt : compiler_at(host, place))
            tools.compiler = {*compiler, place};
    }
    constexpr int kOldest = 5;
    constexpr int kNewest = 20;
    for (int major = kNewest; major >= kOldest; --major) {
        const auto found = host.programs("g++-" + std::to_string(major));
        if (!found.empty()) tools.other_compilers.push_back({found.front(), false, {{major}, found.front()}});
    }
    return tools;
}

}  // namespace cuwhy::gather
