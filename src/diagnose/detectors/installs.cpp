#include <array>

#include "base/text.h"
#include "diagnose/detector.h"

/// An install that pip, uv or Poetry refused, with what its message and the catalog say about it.
namespace cuwhy::diagnose {
namespace {

/// A framework or one of its companions, and not something that those depend on.
bool is_gpu_package(const std::string& name) {
    constexpr std::array kStems{"pytorch",      "tf-nightly",    "triton",     "xformers", "vllm",      "flash-attn",
                                "bitsandbytes", "paddlepaddle",  "mxnet",      "tensorrt", "cudf",      "mmcv",
                                "dgl",          "spconv",        "cuml",       "cugraph",  "kaolin",    "open3d",
                                "nunchaku",     "sageattention", "auto-gptq",  "autoawq",  "mamba-ssm", "causal-conv1d",
                                "ctranslate2",  "flashinfer",    "sgl-kernel", "pyg-lib",  "natten"};
    const auto starts_it = [&](const char* stem) { return name.starts_with(stem); };
    const bool is_named_for_it =
        !name.starts_with("nvidia-") && (name.ends_with("-gpu") || contains(name, "cuda") || contains(name, "-cu1"));
    return is_named_for_it || std::ranges::any_of(kFrameworkNames, starts_it) || std::ranges::any_of(kStems, starts_it);
}

/// The versions that the installer could see. pip says it twice, and only the first time with them.
std::optional<std::vector<Version>> versions_offered(const Situation& situation, const Symptom& symptom) {
    std::optional<std::vector<Version>> offered;
    for (const auto& other : situation.symptoms) {
        if (other.id != symptom.id || other.value("name") != symptom.value("name") || !other.values.contains("offered"))
            continue;
        offered.emplace();
        for (const auto word : words(other.values.at("offered"), ", ")) {
            if (const auto version = Version::parse(word)) offered->push_back(*version);
        }
    }
    return offered;
}

const char* kind_of_offer(const std::vector<Version>& offered, const std::optional<Version>& pin) {
    if (offered.empty()) return "nothing";
    if (pin && std::ranges::min(offered) > *pin) return "only-newer";
    return pin && std::ranges::max(offered) >= *pin ? "neighbours" : "others";
}

/// It looked at an index of PyTorch's, and the right one where that can be told.
bool asked_its_index(const Situation& situation, const std::vector<Version>& offered, const std::string& tag) {
    // The list tells better than a command that the post quotes.
    if (!offered.empty() && !tag.empty()) {
        std::vector<std::string> tags;
        for (const auto& version : offered) {
            if (!version.local().empty()) add_once(tags, version.local());
        }
        return tags.size() > 1 || includes(tags, tag);
    }
    return std::ranges::any_of(situation.symptoms, [&](const Symptom& clue) {
        const auto variant = clue.value("variant");
        return clue.id == "torch-index" && (variant.empty() || tag.empty() || variant == tag);
    });
}

/// The rows of the release that the request means, for every platform.
std::vector<const catalog::Build*> rows_for(const std::string& package, const Version& pin,
                                            const catalog::Catalog& catalog) {
    std::vector<const catalog::Build*> rows;
    if (package != "torch" && !is_torch_companion(package)) {
        const auto* file = catalog.package(package);
        if (file == nullptr || !pin.local().empty()) return rows;
        for (const auto& row : catalog.builds_of(file->name)) {
            if (row.on_pypi && !row.pythons.empty() && row.covers(pin)) rows.push_back(&row);
        }
        return rows;
    }
    for (const auto& row : catalog.builds_of("torch")) {
        if (!row.on_conda_forge && (package == "torch" ? row.version : row.goes_with(package)) == pin)
            rows.push_back(&row);
    }
    return rows;
}

/// Where it can tell: whether such a file exists, and for this Python.
Values what_the_catalog_says(const Situation& situation, const std::string& package, const Version& pin) {
    auto rows = rows_for(package, pin, situation.catalog);
    if (rows.empty()) {
        const bool is_within = package == "torch" && pin >= Version{1} && pin < situation.catalog.newest_torch();
        return {{"was_published", is_within ? "no" : ""}};
    }
    const auto& tag = pin.local();
    if (tag.starts_with("rocm") || tag == "xpu") return {};
    std::erase_if(rows, [&](const catalog::Build* row) {
        const auto& os = situation.facts.system.os;
        const bool other_platform = os && !os.is(Os::macos) && row->platform != situation.platform();
        const bool untagged_audio = package == "torchaudio" && pin < Version{0, 10};
        return other_platform || (!tag.empty() && (row->variant != tag || !row->has_local_tag || untagged_audio));
    });
    // Of other packages, the catalog has only the builds with CUDA.
    if (rows.empty()) return {{"was_published", package.starts_with("torch") ? "no" : ""}};
    Values values{
        {"was_published", "yes"}, {"first", rows.back()->pythons.front()}, {"last", rows.back()->pythons.back()}};
    if (const auto python = situation.facts.python_version()) {
        const auto serves = [&](const auto* row) { return row->serves_python(*python, false); };
        values["serves_python"] = std::ranges::any_of(rows, serves) ? "yes" : "no";
    }
    return values;
}

/// The tag of an index of PyTorch's that the text names, and that no release ever had.
std::string invented_index(const Situation& situation) {
    const Symptom* index = situation.saw("torch-index");
    const auto variant = index == nullptr || !index->value("nightly").empty() ? "" : index->value("variant");
    const auto cuda = cuda_of_variant(variant);
    const bool is_known =
        std::ranges::count(situation.catalog.builds_of("torch"), variant, &catalog::Build::variant) > 0;
    return cuda && !is_known && cuda <= situation.catalog.cuda_releases.back().version ? variant : "";
}

/// Nothing when the package has nothing to do with CUDA.
Values failed_install(const Situation& situation, const Symptom& symptom) {
    auto package = normal_package_name(symptom.value("name"));
    // A paste may start after the name.
    if (package.empty() && !situation.facts.packages.value_or().empty())
        package = situation.facts.packages->front().name;
    if (!is_gpu_package(package) && !package.starts_with("nvidia-") && situation.saw("only-torch-index") == nullptr)
        return {};
    auto wanted = symptom.value("wanted");
    if (!wanted.empty() && is_digit(wanted.front())) wanted.insert(0, "==");
    const auto pin = VersionRange::parse(wanted).value_or(VersionRange{}).pin();
    const auto tag = pin.value_or(Version{}).local();
    auto offered = versions_offered(situation, symptom);
    // PyTorch's first releases on PyPI fit every Python, so they are listed even where no real one is.
    if (offered && package.starts_with("torch"))
        std::erase_if(*offered, [](const Version& version) { return version < Version{0, 2, 3}; });

    // Others only hold their names there.
    if (offered) std::erase_if(*offered, [](const Version& version) { return version < Version{0, 0, 2}; });
    const bool is_prerelease = pin && pin->is_prerelease();
    auto values = pin && !is_prerelease ? what_the_catalog_says(situation, package, *pin) : Values{};
    if (const auto invented = invented_index(situation); !invented.empty() && package.starts_with("torch")) {
        values["was_published"] = "no";
        values["invented_index"] = invented;
    }
    values.insert({{"requested", package},
                   {"requirement", package + wanted},
                   {"is_framework", is_gpu_package(package)},
                   {"wants_variant", !tag.empty()},
                   {"wanted_variant", tag},
                   {"wanted_release", pin ? pin->text() : ""},
                   {"wants_prerelease", is_prerelease},
                   {"offered", offered ? kind_of_offer(*offered, pin) : ""},
                   {"asked_its_index", asked_its_index(situation, offered.value_or(std::vector<Version>{}), tag)}});
    return values;
}

}  // namespace

std::vector<Detector> install_detectors() {
    return {{"failed-install",
             "requested requirement is_framework wants_variant wants_prerelease offered asked_its_index was_published "
             "serves_python first last wanted_variant wanted_release invented_index",
             nullptr, failed_install}};
}

}  // namespace cuwhy::diagnose
