#include "gather/machine/toolkit.h"

#include "base/path.h"
#include "base/text.h"
#include "files/strings.h"
#include "gather/machine/presence.h"

namespace cuwhy::gather {
namespace {

constexpr size_t kHeaderStart = 16384;

std::optional<int> number_after(std::string_view header, const std::string& marker) {
    const auto value = words(before(after(header, marker), "\n"));
    return value.empty() ? std::nullopt : to_int(trim(value.front(), "()"));
}

std::optional<int> macro(std::string_view header, const std::string& name) {
    return number_after(header, "#define " + name + " ");
}

/// conda keeps what belongs to one processor apart, and links only some of it to the usual place.
std::string part_of(const Host& host, const std::string& root, const std::string& name) {
    for (const auto& target : host.entries(path::join(root, "targets"))) {
        if (!host.exists(path::join(root, name)) && host.exists(path::join(target, name)))
            return path::join(target, name);
    }
    return path::join(root, name);
}

/// On Windows, conda keeps all but Python in the folder Library.
std::string conda_records_of(const std::string& root) {
    return path::join(path::filename(root) == "Library" ? path::parent(root) : root, "conda-meta");
}

Fact<Version> conda_version(const Host& host, const std::string& root, std::string_view package) {
    for (const auto& record : host.entries(conda_records_of(root), package)) {
        const auto fields = split(record, '-');
        if (const auto version = Version::parse_plain(fields[fields.size() - 2])) return {*version, record};
    }
    return {};
}

/// conda also has the libraries without the compiler.
Fact<Version> conda_libraries(const Host& host, const std::string& root) {
    auto version = conda_version(host, root, "cudatoolkit-");
    return version ? version : conda_version(host, root, "cuda-cudart-");
}

Fact<Version> toolkit_version(const Host& host, const std::string& root) {
    if (auto version = files::version_after(host, path::join(root, "version.txt"), "CUDA Version ")) return version;
    const auto manifest_path = path::join(root, "version.json");
    const auto manifest = host.text_of(manifest_path);
    if (const auto version = Version::parse_leading(trim(after(after(manifest, "\"cuda\""), "\"version\""), " :\""))) {
        return {*version, manifest_path};
    }
    // In conda and among wheels, the headers may be of another release than the compiler.
    if (auto version = conda_version(host, root, "cuda-nvcc-")) return version;
    for (const auto& record : host.entries(path::parent(path::parent(root)), "nvidia_cuda_nvcc-")) {
        if (const auto version = Version::parse_leading(after(path::filename(record), "-"))) return {*version, record};
    }
    const auto header = part_of(host, root, "include/cuda_runtime_api.h");
    if (const auto number = macro(host.start_of(header, kHeaderStart), "CUDART_VERSION")) {
        return {Version::from_cuda_number(*number), header};
    }
    if (auto version = files::version_after(host, nvcc_of(root), ", release ")) return version;
    if (auto version = conda_libraries(host, root)) return version;
    if (const auto nvcc = host.kind(nvcc_of(root)); nvcc.is_unknown()) return Fact<Version>::unknown(nvcc.why());
    return Fact<Version>::unknown(trouble_with(root, msg("this toolkit does not state its version")));
}

Fact<Version> cudnn_version(const Host& host, const std::string& root) {
    for (const auto* name : {"include/cudnn_version.h", "include/cudnn.h"}) {
        const auto header = host.start_of(path::join(root, name), kHeaderStart);
        const auto major = macro(header, "CUDNN_MAJOR");
        const auto minor = macro(header, "CUDNN_MINOR");
        if (major && minor)
            return {{*major, *minor, macro(header, "CUDNN_PATCHLEVEL").value_or(0)}, path::join(root, name)};
    }
    return Fact<Version>::absent();
}

/// nvcc refuses a compiler by an #error in this header, so the header is the authority.
void read_compiler_limits(const Host& host, Toolkit& toolkit) {
    const auto header = host.start_of(part_of(host, toolkit.path, "include/crt/host_config.h"), 2 * kHeaderStart);
    toolkit.newest_gcc = number_after(header, "#if __GNUC__ > ");
    if (const auto refused = number_after(header, "__clang_major__ >= ")) toolkit.newest_clang = *refused - 1;
    // #if _MSC_VER < 1910 || _MSC_VER >= 1950, or > 1916
    const auto msvc = words(before(after(header, "#if _MSC_VER < "), "\n"));
    const auto last = msvc.size() == 5 ? to_int(msvc[4]) : std::nullopt;
    if (last && to_int(msvc[0])) toolkit.msvc = {to_int(msvc[0]).value_or(0), msvc[3] == ">=" ? *last - 1 : *last};
}

Toolkit::Origin origin_of(const Host& host, const std::string& root) {
    if (root == "/usr") return Toolkit::Origin::distribution;
    if (host.exists(conda_records_of(root))) return Toolkit::Origin::conda;
    return path::filename(path::parent(root)) == "nvidia" && path::parent(path::parent(root)).ends_with("-packages")
               ? Toolkit::Origin::pip
               : Toolkit::Origin::standalone;
}

std::vector<std::string> library_folders(const Host& host, const Toolkit& toolkit) {
    // The loader searches the distribution's folders by itself.
    if (toolkit.origin == Toolkit::Origin::distribution) return {};
    const auto own = [&](const char* name) { return path::join(toolkit.path, name); };
    const bool has_lib64 = toolkit.origin != Toolkit::Origin::conda && host.is_folder(own("lib64"));
    std::vector<std::string> folders{own(has_lib64 ? "lib64" : "lib"), own("extras/CUPTI/lib64")};
    if (host.is_windows()) folders = {own("bin/x64"), own("bin")};
    std::erase_if(folders, [&](const std::string& folder) { return !host.is_folder(folder); });
    return folders;
}

}  // namespace

std::string nvcc_of(const std::string& root) {
    return path::join(root, path::is_windows(root) ? "bin/nvcc.exe" : "bin/nvcc");
}

bool is_toolkit(const Host& host, const std::string& root) {
    // Other programs have files of those names too.
    const bool states_version = contains(host.start_of(path::join(root, "version.txt"), 64), "CUDA") ||
                                contains(host.start_of(path::join(root, "version.json"), 256), "\"cuda\"");
    // Installed under a strict umask, it shows other users nothing but its name.
    const auto nvcc = host.kind(nvcc_of(root));
    const bool is_closed = nvcc.is_unknown() && path::filename(root).starts_with("cuda") && host.is_folder(root);
    return nvcc || is_closed || states_version || conda_libraries(host, root);
}

Toolkit read_toolkit(const Host& host, const std::string& root) {
    Toolkit toolkit{.path = root,
                    .version = toolkit_version(host, root),
                    .cudnn = cudnn_version(host, root),
                    .origin = origin_of(host, root),
                    .has_nvcc = presence_of(host, {nvcc_of(root)})};
    if (toolkit.version) *toolkit.version = toolkit.version->series();
    toolkit.has_libdevice =
        presence_of(host, {part_of(host, root, "nvvm/libdevice"), path::join(root, "lib/cuda/nvvm/libdevice")});
    toolkit.library_folders = library_folders(host, toolkit);
    toolkit.shares_folders = root == "/usr" || root == "/usr/local" || host.exists(path::join(root, "bin/python")) ||
                             path::filename(root) == "Library";
    read_compiler_limits(host, toolkit);
    return toolkit;
}

}  // namespace cuwhy::gather
