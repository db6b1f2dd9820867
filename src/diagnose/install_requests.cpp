#include "diagnose/install_requests.h"

#include <array>

#include "base/text.h"

namespace cuwhy::diagnose {
namespace {

bool is_framework(const std::string& name) {
    constexpr std::array kStems{"pytorch",    "tf-nightly",   "triton",       "xformers", "vllm",
                                "flash-attn", "bitsandbytes", "paddlepaddle", "mxnet",    "tensorrt",
                                "faiss-gpu",  "cudf",         "mmcv",         "dgl",      "spconv"};
    const auto starts_it = [&](const char* stem) { return name.starts_with(stem); };
    return std::ranges::any_of(kFrameworkNames, starts_it) || std::ranges::any_of(kStems, starts_it);
}

/// The first releases on PyPI fit every Python, so they are listed even where no real one is.
bool is_placeholder(const std::string& package, const Version& version) {
    return package.starts_with("torch") && version < Version{0, 2, 3};
}

/// The rows of the PyTorch release that the request means, for every platform.
std::vector<const catalog::Build*> rows_for(const FailedInstall& install, const catalog::Catalog& catalog) {
    std::vector<const catalog::Build*> rows;
    for (const auto& row : catalog.builds_of("torch")) {
        const auto version = is_torch_companion(install.package) ? row.goes_with(install.package) : std::nullopt;
        if (!row.on_conda_forge &&
            (install.package == "torch" ? row.version == install.pin : version && version == install.pin))
            rows.push_back(&row);
    }
    return rows;
}

void consult_catalog(FailedInstall& install, const Situation& situation) {
    if (!install.pin || install.pin->is_prerelease()) return;
    auto rows = rows_for(install, situation.catalog);
    if (rows.empty()) {
        const bool within_catalog =
            install.package == "torch" && *install.pin >= Version{1} && *install.pin < situation.catalog.newest_torch();
        if (within_catalog) install.was_published = false;
        return;
    }
    const auto& tag = install.pin->local();
    if (tag.starts_with("rocm") || tag == "xpu") return;
    std::erase_if(rows, [&](const catalog::Build* row) {
        const bool other_platform = situation.facts.system.os && !situation.facts.system.os.is(Os::macos) &&
                                    row->platform != situation.platform();
        const bool untagged_audio = install.package == "torchaudio" && *install.pin < Version{0, 10};
        return other_platform || (!tag.empty() && (row->variant != tag || !row->has_local_tag || untagged_audio));
    });
    install.was_published = !rows.empty();
    if (rows.empty()) return;
    install.pythons = {rows.back()->pythons.front(), rows.back()->pythons.back()};
    if (const auto python = situation.facts.python_version()) {
        install.serves_this_python =
            std::ranges::any_of(rows, [&](const auto* row) { return row->serves_python(*python, false); });
    }
}

bool asked_the_right_index(const FailedInstall& install, const Situation& situation) {
    const auto tag = install.pin.value_or(Version{}).local();
    // The list tells better than a command that the post quotes.
    if (install.offered && install.asks_for_variant() && !install.nothing_was_offered()) {
        std::vector<std::string> tags;
        for (const auto& version : *install.offered) {
            if (!version.local().empty()) add_once(tags, version.local());
        }
        return tags.size() > 1 || includes(tags, tag);
    }
    return std::ranges::any_of(situation.symptoms, [&](const Symptom& clue) {
        const auto variant = clue.value("variant");
        return clue.id == "torch-index" && (variant.empty() || tag.empty() || variant == tag);
    });
}

}  // namespace

std::optional<FailedInstall> FailedInstall::of(const Situation& situation, const Symptom& symptom) {
    FailedInstall install{.package = normal_package_name(symptom.value("name")), .wanted = symptom.value("wanted")};
    // A paste may start after the name.
    if (install.package.empty() && situation.facts.packages) install.package = situation.facts.packages->front().name;
    // pip says it twice, and only the first time with the versions.
    std::optional<std::string> offered;
    for (const auto& other : situation.symptoms) {
        if (other.id == symptom.id && other.value("name") == symptom.value("name") && other.values.contains("offered"))
            offered = other.value("offered");
    }
    if (offered) {
        install.offered.emplace();
        for (const auto word : words(*offered, ", ")) {
            if (const auto version = Version::parse(word)) install.offered->push_back(*version);
        }
    }
    if (!install.wanted.empty() && is_digit(install.wanted.front())) install.wanted.insert(0, "==");
    install.pin = VersionRange::parse(install.wanted).value_or(VersionRange{}).pin();
    install.is_framework = diagnose::is_framework(install.package);

    install.saw_torch_index = asked_the_right_index(install, situation);
    consult_catalog(install, situation);
    const bool matters =
        install.is_framework || install.package.starts_with("nvidia-") || situation.saw("only-torch-index") != nullptr;
    return matters ? std::optional(install) : std::nullopt;
}

bool FailedInstall::nothing_was_offered() const {
    return offered && std::ranges::all_of(*offered, [&](const Version& v) { return is_placeholder(package, v); });
}

bool FailedInstall::only_newer_was_offered() const {
    return pin && offered && !nothing_was_offered() &&
           std::ranges::all_of(*offered, [&](const Version& v) { return v > *pin || is_placeholder(package, v); });
}

}  // namespace cuwhy::diagnose
