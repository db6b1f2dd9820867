#include "gather/containers/cdi.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/containers/documents.h"
#include "model/yaml.h"

namespace cuwhy::gather {
namespace {

using YAML::Node;

Node member(const Node& map, const char* key) { return map.IsMap() && map[key] ? map[key] : Node(); }

std::string scalar(const Node& map, const char* key) {
    const Node value = member(map, key);
    return value.IsScalar() ? value.Scalar() : "";
}

std::vector<Node> elements(const Node& map, const char* key) {
    const Node list = member(map, key);
    return list.IsSequence() ? std::vector<Node>(list.begin(), list.end()) : std::vector<Node>{};
}

/// The host's files without which an engine gives up.
std::vector<std::string> files_needed_by(const Node& owner) {
    const Node edits = member(owner, "containerEdits");
    std::vector<std::string> files;
    for (const auto& mount : elements(edits, "mounts")) files.push_back(scalar(mount, "hostPath"));
    for (const auto& hook : elements(edits, "hooks")) files.push_back(scalar(hook, "path"));
    for (const auto& node : elements(edits, "deviceNodes")) {
        // With these, the engine makes the node without a look at the host's.
        if (!scalar(node, "type").empty() && !scalar(node, "major").empty()) continue;
        files.push_back(scalar(node, scalar(node, "hostPath").empty() ? "path" : "hostPath"));
    }
    return files;
}

/// A disk that is only mounted has nothing in the folders that a running system fills.
bool is_surely_missing(const Host& host, const std::string& file) {
    const auto is_unfilled = [&](const char* folder) {
        return path::is_inside(file, folder) && host.list(folder).value_or().empty();
    };
    return file.starts_with('/') && host.kind(file).is_absent() &&
           std::ranges::none_of(std::array{"/dev", "/run", "/var/run"}, is_unfilled);
}

/// Nothing for a spec of another kind.
std::optional<CdiDevices> devices_in(const Host& host, const std::string& file, const std::string& text) {
    constexpr size_t kMostMissingKept = 3;
    // JSON is YAML too, and engines read it so.
    const Node spec = parse_yaml(file, text);
    const auto kind = scalar(spec, "kind");
    if (contains(kind, "/") && kind != "nvidia.com/gpu") return std::nullopt;
    const auto schema = Version::parse_plain(trim(scalar(spec, "cdiVersion"), "v"));
    const auto devices = elements(spec, "devices");
    const auto is_named = [](const Node& device) { return !scalar(device, "name").empty(); };
    if (kind != "nvidia.com/gpu" || !schema || devices.empty() || !std::ranges::all_of(devices, is_named))
        throw InputError(msg("it lacks a cdiVersion, a kind or named devices"));

    const auto all = std::ranges::find(devices, "all", [](const Node& device) { return scalar(device, "name"); });
    const Node& device = all == devices.end() ? devices.front() : *all;
    CdiDevices found{*schema, scalar(device, "name")};
    auto needed = files_needed_by(spec);
    append(needed, files_needed_by(device));
    for (const auto& one : needed) {
        if (found.missing.size() < kMostMissingKept && is_surely_missing(host, one)) add_once(found.missing, one);
    }
    return found;
}

std::optional<CdiSpec> read_spec(const Host& host, const std::string& file) {
    if (!(file.ends_with(".yaml") || file.ends_with(".json")) || host.is_folder(file)) return std::nullopt;
    const auto read = read_document(host, file, [&](const std::string& text) { return devices_in(host, file, text); });
    if (read && read->has_value()) return CdiSpec{.file = file, .content = Fact<CdiDevices>::if_known(*read, file)};
    constexpr size_t kHead = 4096;
    const bool may_be_nvidias =
        contains(path::filename(file), "nvidia") || contains(host.start_of(file, kHead), "nvidia");
    if (!read.is_unknown() || !may_be_nvidias) return std::nullopt;
    return CdiSpec{.file = file,
                   .is_closed = host.is_live() && host.kind(file).is(FileKind::file) && host.open(file).is_unknown(),
                   .content = Fact<CdiDevices>::unknown(read.why())};
}

}  // namespace

Fact<std::vector<CdiSpec>> read_cdi_specs(const Host& host) {
    using Result = Fact<std::vector<CdiSpec>>;
    constexpr size_t kMostFiles = 256;
    std::vector<CdiSpec> specs;
    for (const std::string folder : {"/etc/cdi", host.exists("/var/run/cdi") ? "/var/run/cdi" : "/run/cdi"}) {
        const auto names = host.list(folder);
        if (names.is_unknown()) return Result::unknown(names.why());
        if (names.value_or().size() > kMostFiles)
            return Result::unknown(trouble_with(folder, msg("it has more than 256 files")));
        for (const auto& name : names.value_or()) {
            if (auto spec = read_spec(host, path::join(folder, name))) specs.push_back(std::move(*spec));
        }
    }
    return specs.empty() ? Result::absent() : Result(std::move(specs), "");
}

}  // namespace cuwhy::gather
