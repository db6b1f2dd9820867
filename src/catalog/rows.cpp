#include "catalog/rows.h"

#include <array>

#include "base/text.h"
#include "model/python.h"

namespace cuwhy::catalog {
namespace {

std::optional<int> whole_number(std::string_view text) { return to_int(text); }

/// 8.5 is 85.
std::optional<int> isa_number(std::string_view text) {
    const auto number = Capability::parse(text);
    return number ? std::optional(number->number) : std::nullopt;
}

std::optional<std::string> pci_id(std::string_view text) {
    auto id = lower(text.starts_with("0x") ? text.substr(2) : text);
    return id.size() == 4 && to_int(id, 16) ? std::optional(id) : std::nullopt;
}

/// A variant ends up in commands and addresses, so it is one plain word.
std::optional<std::string> variant_name(std::string_view text) {
    return text == "cpu" || cuda_of_variant(text) ? std::optional(std::string(text)) : std::nullopt;
}

/// `2.7,3.5-3.7` or `3.13t,3.14t`, spelled out.
std::optional<std::vector<Version>> python_versions(std::string_view text) {
    constexpr int kMostMinors = 100;
    std::vector<Version> versions;
    for (const auto range : words(text, ", ")) {
        const auto first = Version::parse_plain(trim(before(range, "-"), "t"));
        const auto last = contains(range, "-") ? Version::parse_plain(trim(after(range, "-"), "t")) : first;
        if (!first || !last || *last < *first || (*first)[0] != (*last)[0] || (*last)[1] > kMostMinors)
            return std::nullopt;
        for (int minor = (*first)[1]; minor <= (*last)[1]; ++minor) versions.push_back({(*first)[0], minor});
        if (std::ssize(versions) > kMostMinors) return std::nullopt;
    }
    return versions;
}

std::optional<std::vector<Version>> version_list(std::string_view text) {
    std::vector<Version> versions;
    for (const auto word : words(text, ", ")) {
        const auto version = Version::parse(word);
        if (!version) return std::nullopt;
        versions.push_back(*version);
    }
    std::ranges::stable_sort(versions);
    return versions;
}

std::optional<TorchBuild::Status> status_of(std::string_view text) {
    if (text == "stable") return TorchBuild::Status::stable;
    if (text == "experimental") return TorchBuild::Status::experimental;
    if (text == "unannounced") return TorchBuild::Status::unannounced;
    return std::nullopt;
}

/// PyTorch has a table of its own.
std::optional<Framework> other_framework(std::string_view text) {
    return text == "torch" ? std::nullopt : framework_named(text);
}

/// It ends up in commands, so it must be a name and cannot be an option.
std::optional<std::string> plain_name(std::string_view text) {
    const auto is_plain = [](char c) { return is_alphanumeric(c) || c == '-' || c == ','; };
    return is_letter(text.front()) && std::ranges::all_of(text, is_plain) ? std::optional(std::string(text))
                                                                          : std::nullopt;
}

void read_places(const Row& row, TorchBuild& build) {
    const auto places = row.list("where");
    build.on_pypi = includes(places, "pypi-default");
    build.on_index = includes(places, "index");
    build.on_link_page = includes(places, "find-links");
    build.on_pytorch_channel = includes(places, "pytorch-channel");
    build.on_conda_forge = includes(places, "conda-forge");
    if (!build.on_pypi && !build.on_index && !build.on_link_page && !build.on_conda_forge) row.reject("where");
    build.has_local_tag = !row.text("local_tag").empty();
    build.index_needs_nvidia_wheels = row.text("cuda_libs") == "wheels";
    build.pypi_needs_nvidia_wheels = includes(row.list("cuda_libs"), "wheels");
}

}  // namespace

GpuModel GpuModel::read(const Row& row) {
    GpuModel model{.pci_id = row.optional("pci_device_id", catalog::pci_id).value_or(""),
                   .name = std::string(row.text("name")),
                   .capability = row.required("compute_capability", Capability::parse),
                   .official = row.text("name_origin") != "pci.ids",
                   .chip = std::string(row.text("chip"))};
    if (model.pci_id.empty() && model.name.empty()) row.reject("name");
    return model;
}

Architecture Architecture::read(const Row& row) {
    return {.capability = row.required("compute_capability", Capability::parse),
            .family = std::string(row.text("family")),
            .tegra = row.text("kind") == "tegra",
            .first_toolkit = row.optional("first_toolkit", Version::parse_plain),
            .last_toolkit = row.optional("last_toolkit", Version::parse_plain),
            .first_branch = row.optional("first_driver_branch", whole_number),
            .last_branch = row.optional("last_driver_branch", whole_number),
            .needs_open_module = row.text("open_module") == "required",
            .needs_proprietary_module = row.text("open_module") == "no"};
}

CudaRelease CudaRelease::read(const Row& row) {
    CudaRelease release{.version = row.required("cuda", Version::parse_plain),
                        .least_linux_driver = row.required("min_linux_driver", Version::parse_plain),
                        .least_windows_driver = row.required("min_windows_driver", Version::parse_plain),
                        .ptx_isa = row.optional("ptx_isa", isa_number),
                        .newest_gcc = row.optional("max_gcc", whole_number),
                        .newest_clang = row.optional("max_clang", whole_number)};
    for (const std::string part :
         {"cudart", "cublas", "cufft", "curand", "cusolver", "cusparse", "nvrtc", "nvjitlink"}) {
        release.sonames[part] = row.text("so_" + part);
    }
    return release;
}

DriverBranch DriverBranch::read(const Row& row) {
    return {.number = row.required("branch", whole_number),
            .max_cuda = row.required("max_cuda", Version::parse_plain),
            .max_ptx_isa = row.required("max_ptx_isa", isa_number),
            .jetson_only = row.text("note").starts_with("Jetson only")};
}

CudnnLine CudnnLine::read(const Row& row) {
    return {.first = row.required("first_version", Version::parse_plain),
            .last = row.optional("last_version", Version::parse_plain),
            .cuda_major = row.required("cuda_major", whole_number),
            .floor = row.required("min_cc", Capability::parse),
            .floor_confirmed = !row.is_unconfirmed("min_cc")};
}

TorchBuild TorchBuild::read(const Row& row) {
    TorchBuild build;
    build.version = row.required("version", Version::parse);
    build.variant = row.required("variant", variant_name);
    build.cuda = cuda_of_variant(build.variant);
    build.platform = row.required_text("platform");
    if (!build.platform.starts_with("linux-") && !build.platform.starts_with("windows-")) row.reject("platform");
    build.pythons = row.required("python", python_versions);
    build.free_threaded_pythons =
        row.optional("python_free_threaded", python_versions).value_or(std::vector<Version>{});
    build.index_only_python = row.optional("index_only_python", Version::parse_plain);
    if (build.cuda) build.targets = row.required("cubins", parse_targets);
    append(build.targets, row.optional("ptx", parse_targets).value_or(CodeSet{}));
    build.targets_confirmed = !row.is_unconfirmed("cubins");
    build.cudnn = row.optional("cudnn", Version::parse_plain);
    build.cudnn_confirmed = !row.is_unconfirmed("cudnn");
    build.least_glibc = row.optional("min_glibc", Version::parse_plain);
    build.status = row.optional("status", status_of).value_or(Status::stable);
    read_places(row, build);
    return build;
}

bool TorchBuild::serves_python(const Version& python, bool free_threaded) const {
    return includes(free_threaded ? free_threaded_pythons : pythons, python.series());
}

TorchCompanions TorchCompanions::read(const Row& row) {
    return {.torch = row.required("torch", Version::parse),
            .variant = row.optional("variant", variant_name).value_or(""),
            .torchvision = row.optional("torchvision", Version::parse),
            .torchaudio = row.optional("torchaudio", Version::parse),
            .triton = row.optional("triton", Version::parse),
            .xformers = row.is_unconfirmed("xformers") ? std::nullopt : row.optional("xformers", Version::parse),
            .last_python = row.optional("last_python", Version::parse_plain),
            .needs_numpy_1 = row.text("numpy_limit") == "numpy<2",
            .needs_numpy_1_on_windows = row.text("numpy_limit").starts_with("numpy<2")};
}

FrameworkBuild FrameworkBuild::read(const Row& row) {
    FrameworkBuild build{.framework = row.required("framework", other_framework),
                         .package = row.required("package", plain_name),
                         .first = row.required("first_version", Version::parse_plain),
                         .last = row.required("last_version", Version::parse_plain),
                         .cuda = row.required("cuda", Version::parse_plain),
                         .cudnn = row.optional("cudnn", Version::parse_plain),
                         .pythons = row.optional("python", python_versions).value_or(std::vector<Version>{}),
                         .targets = row.optional("cubins", parse_targets).value_or(CodeSet{}),
                         .targets_confirmed = !row.is_unconfirmed("cubins"),
                         .floor = row.optional("min_cc", Capability::parse),
                         .ptx_fails_from = row.optional("ptx_fails_from", Capability::parse),
                         .extra = row.optional("extra", plain_name).value_or("")};
    append(build.targets, row.optional("ptx", parse_targets).value_or(CodeSet{}));
    build.releases = row.optional("releases", version_list).value_or(std::vector<Version>{});
    for (const auto platform : row.list("platforms")) build.platforms.emplace_back(platform);
    if (build.platforms.empty()) build.platforms = {"linux-x86_64"};
    build.least_glibc = row.optional("min_glibc", Version::parse_plain);
    build.needs_numpy_1 = row.text("numpy_limit") == "numpy<2";
    return build;
}

AddonBuild AddonBuild::read(const Row& row) {
    AddonBuild build{.package = row.required("package", plain_name),
                     .version = row.required("version", Version::parse),
                     .platform = row.required_text("platform"),
                     .pythons = row.optional("python", python_versions).value_or(std::vector<Version>{}),
                     .least_glibc = row.optional("min_glibc", Version::parse_plain),
                     .torch = row.optional("torch", VersionRange::parse),
                     .cuda = row.required("cuda", Version::parse_plain),
                     .floor = row.optional("min_cc", Capability::parse),
                     .targets = row.optional("cubins", parse_targets).value_or(CodeSet{})};
    append(build.targets, row.optional("ptx", parse_targets).value_or(CodeSet{}));
    for (const auto entry : row.list("companions")) {
        const auto name = before(entry, "==");
        if (!is_torch_companion(name)) row.reject("companions");
        build.companions.emplace(name, Version::parse_plain(after(entry, "==")));
    }
    if (row.text("where") == "source") build.where = Where::source;
    if (row.text("where") == "feed") build.where = Where::feed;
    return build;
}

ErrorCode ErrorCode::read(const Row& row) {
    const auto message = row.text(row.text("api") == "xid" ? "note" : "message");
    return {.api = row.required_text("api"),
            .code = row.required("code", whole_number),
            .name = row.required_text("name"),
            .meaning = std::string(message == row.text("name") ? "" : message),
            .older_message = std::string(row.text("older_messages")),
            .symptom = std::string(row.text("symptom"))};
}

Signature Signature::read(const Row& row) {
    constexpr std::array kKinds{"mention", "clue", "trace", "report", "failure"};
    const auto* const kind = std::ranges::find(kKinds, row.text("kind"));
    if (kind == kKinds.end()) row.reject("kind");
    Signature signature{.symptom = std::string(row.text("symptom")),
                        .kind = static_cast<Kind>(kind - kKinds.begin()),
                        .printed_by = std::string(row.text("printed_by")),
                        .pattern = row.required_text("pattern")};
    for (auto rest = row.text("details"); !rest.empty(); rest = after(rest, " ;; "))
        signature.details.emplace_back(before(rest, " ;; "));
    return signature;
}

}  // namespace cuwhy::catalog
