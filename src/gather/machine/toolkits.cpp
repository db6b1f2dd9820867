#include "gather/machine/toolkits.h"

#include <array>

#include "base/path.h"
#include "base/text.h"
#include "gather/files/strings.h"

namespace cuwhy::gather {
namespace {

std::optional<int> macro(std::string_view header, const std::string& name) {
    const auto value = words(before(after(header, "#define " + name + " "), "\n"));
    return value.empty() ? std::nullopt : to_int(value.front());
}

Fact<Version> toolkit_version(const Host& host, const std::string& root) {
    if (auto version = version_after(host, path::join(root, "version.txt"), "CUDA Version ")) return version;
    const auto manifest_path = path::join(root, "version.json");
    const auto manifest = host.text_of(manifest_path);
    if (const auto version = Version::parse_leading(trim(after(after(manifest, "\"cuda\""), "\"version\""), " :\""))) {
        return {*version, manifest_path};
    }
    // In conda, the headers may be of another release than the compiler.
    for (const auto& record : host.entries(path::join(root, "conda-meta"), "cuda-nvcc-")) {
        const auto fields = split(record, '-');
        if (const auto version = Version::parse_plain(fields[fields.size() - 2])) return {*version, record};
    }
    const auto header = path::join(root, "include/cuda_runtime_api.h");
    if (const auto number = macro(host.start_of(header, 16384), "CUDART_VERSION")) {
        return {Version::from_cuda_number(*number), header};
    }
    if (auto version = version_after(host, path::join(root, "bin/nvcc"), ", release ")) return version;
    return Fact<Version>::unknown(trouble_with(root, msg("this toolkit does not state its version")));
}

Fact<Version> cudnn_version(const Host& host, const std::string& root) {
    for (const auto* name : {"include/cudnn_version.h", "include/cudnn.h"}) {
        const auto header = host.start_of(path::join(root, name), 16384);
        const auto major = macro(header, "CUDNN_MAJOR");
        const auto minor = macro(header, "CUDNN_MINOR");
        if (major && minor)
            return {{*major, *minor, macro(header, "CUDNN_PATCHLEVEL").value_or(0)}, path::join(root, name)};
    }
    return Fact<Version>::absent();
}

bool is_toolkit(const Host& host, const std::string& root) {
    return std::ranges::any_of(std::array{"bin/nvcc", "version.txt", "version.json"},
                               [&](const char* name) { return host.exists(path::join(root, name)); });
}

}  // namespace

std::vector<Toolkit> read_toolkits(const Host& host, const Fact<Python>& python) {
    std::vector<std::string> roots;
    for (const auto& nvcc : host.programs("nvcc"))
        roots.push_back(path::parent(path::parent(host.real_path(nvcc).value_or(nvcc))));
    const bool has_nvcc = !roots.empty();
    for (const auto* name : {"CUDA_HOME", "CUDA_PATH"}) {
        if (const auto root = host.variable(name); root && !root->empty()) roots.push_back(*root);
    }
    if (python && python->kind == Python::Kind::conda) roots.push_back(python->prefix);
    append(roots, host.entries("/usr/local", "cuda"));
    append(roots, host.entries("/opt", "cuda"));

    std::vector<Toolkit> toolkits;
    for (const auto& named : roots) {
        // A folder may have only a link to another toolkit's nvcc.
        const auto nvcc = host.real_path(path::join(named, "bin/nvcc")).value_or(named);
        const auto root = path::parent(path::parent(nvcc));
        const bool on_path = has_nvcc && &named == &roots.front();
        if (std::ranges::find(toolkits, root, &Toolkit::path) != toolkits.end() || !is_toolkit(host, root)) continue;
        auto version = toolkit_version(host, root);
        if (version) *version = version->series();
        toolkits.push_back({root, std::move(version), cudnn_version(host, root), on_path});
    }
    return toolkits;
}

}  // namespace cuwhy::gather
