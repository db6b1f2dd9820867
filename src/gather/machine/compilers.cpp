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

}  // namespace

BuildTools read_build_tools(const Host& host, const Facts& facts) {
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
