#include "base/path.h"
#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/detector.h"
#include "diagnose/evidence.h"

/// Which Python has the packages, and whether they were made for each other.
namespace cuwhy::diagnose {
namespace {

Leads other_pythons(const Situation& situation) {
    const Facts& facts = situation.facts;
    const auto lines = other_torches_evidence(facts);
    const bool has_framework = situation.framework != nullptr && !is_incidental(*situation.framework, situation);
    if (has_framework || (facts.python && !facts.packages) || lines.empty()) return {};
    const auto has_torch = [](const OtherPython& other) { return static_cast<bool>(other.torch); };
    return {Lead{{{"others", lines}, {"other", std::ranges::find_if(facts.other_pythons, has_torch)->executable}}}};
}

Values named_module(const Situation& situation, const Symptom& symptom) {
    const Package* package = package_like(situation, symptom.value("name"));
    return {{"is_listed", package != nullptr && package->version}};
}

Leads other_pip(const Situation& situation) {
    for (const auto& other : situation.facts.other_pythons) {
        if (!other.pip.empty()) return {Lead{{{"python", other.executable}}}};
    }
    return {};
}

Leads no_framework(const Situation& situation) {
    const Facts& facts = situation.facts;
    if (situation.framework != nullptr || !other_torches_evidence(facts).empty()) return {};
    if (facts.python.is_absent()) return Leads(1);
    return facts.packages && facts.python ? Leads{Lead{{{"executable", std::vector{facts.python->executable}}}}}
                                          : Leads{};
}

Leads unresolved_extension(const Situation& situation) {
    Leads leads;
    if (situation.torch == nullptr) return leads;
    for (const auto& package : *situation.facts.packages) {
        // Some packages carry a file for each of several releases, and choose as they start.
        const bool is_main_file = std::ranges::any_of(
            package.unresolved, [](const UnresolvedFile& one) { return path::filename(one.path).starts_with("_C."); });
        if (package.unresolved.empty() || (!is_main_file && package.unresolved.size() < package.libraries.size()))
            continue;
        const UnresolvedFile& file = package.unresolved.front();
        leads.push_back({{{"package", package_value(package)},
                          {"is_companion", is_torch_companion(package.name)},
                          {"symbol", file.symbols.front()},
                          {"file", within(package, file.path)}}});
    }
    return leads;
}

/// The first PyTorch that a companion's series was released with, for one that does not say what it needs.
std::optional<Version> first_torch_of(const Situation& situation, const Package& companion) {
    if (!companion.version || companion.version->is_prerelease()) return std::nullopt;
    for (const auto& row : situation.catalog.builds_of("torch")) {
        if (row.goes_with(companion.name).value_or(Version{}).series() == companion.version->series())
            return row.version;
    }
    return std::nullopt;
}

/// The releases of PyTorch that it needs, where the installed one is not among them.
Values other_release(const Situation& situation, const Package& torch, const Package& companion) {
    if (!torch.version) return {};
    const VersionRange declared = companion.needs_torch.value_or();
    // The search reads every row, and can find no later PyTorch than one that came with this series.
    const bool is_its_series =
        declared.text().empty() && companion.version &&
        situation.catalog.companion_of(torch.version->release(), companion.name).value_or(Version{}).series() ==
            companion.version->series();
    const auto first = declared.text().empty() && !is_its_series ? first_torch_of(situation, companion) : std::nullopt;
    const bool too_old = first && torch.version->series() < first->series();
    // Patch releases keep their binary interface.
    const bool same_series = declared.pin() && declared.pin().value_or(Version{}).series() == torch.version->series();
    if (!too_old && (declared.admits(torch.version->release()) || same_series)) return {};
    return {{"range", too_old ? ">=" + first.value_or(Version{}).text() : declared.text()},
            {"range_file",
             too_old ? std::string(catalog::Build::kFile) : within(companion, companion.needs_torch.source())},
            {"torch_is_prerelease", torch.version->is_prerelease()}};
}

const char* difference_in_cuda(const Package& torch, const Package& companion) {
    if (!torch.cuda) return "";
    if (!companion.cuda) return companion.backend.is(Backend::cpu) ? "backend" : "";
    if ((*companion.cuda)[0] != (*torch.cuda)[0]) return "major";
    return companion.cuda->size() > 1 && companion.cuda->series() != torch.cuda->series() ? "minor" : "";
}

Leads mismatched_companion(const Situation& situation) {
    Leads leads;
    if (situation.torch == nullptr) return leads;
    for (const auto& companion : *situation.facts.packages) {
        if (!is_torch_companion(companion.name)) continue;
        auto values = other_release(situation, *situation.torch, companion);
        if (values.empty()) values["differs_in"] = difference_in_cuda(*situation.torch, companion);
        values.insert({{"package", package_value(companion)},
                       {"version", companion.version.value()},
                       {"theirs", companion.cuda.value()},
                       {"ours", situation.torch->cuda.value()}});
        leads.push_back({std::move(values)});
    }
    return leads;
}

/// The Triton that was released with this PyTorch.
Values own_triton(const Situation& situation, const Symptom& /*symptom*/) {
    const Package* torch = situation.facts.package("torch");
    if (torch == nullptr || !torch->version) return {};
    const auto triton = situation.catalog.companion_of(torch->version->release(), "triton");
    return triton ? Values{{"own_triton", *triton}, {"own_triton_series", triton->series()}} : Values{};
}

/// A framework whose CUDA is a plugin passes over one of another release.
Leads mismatched_plugin(const Situation& situation) {
    const Package* host = situation.framework;
    if (host == nullptr || !host->version) return {};
    const Package* plugin = situation.facts.package(host->name + "-cuda" + host->cuda.value_or().text() + "-plugin");
    if (plugin == nullptr || !plugin->version || plugin->version->first(3) == host->version->first(3)) return {};
    return {Lead{{{"package", package_value(*plugin)}}}};
}

Leads past_the_catalog(const Situation& situation) {
    const auto& catalog = situation.catalog;
    const auto lead = [&](const char* name, Value value) {
        return Leads{Lead{{{name, std::move(value)}, {"date", catalog::Catalog::date()}}}};
    };
    for (const auto& [gpu, verdict] : situation.gpus) {
        if (gpu.capability && catalog.architecture(*gpu.capability) == nullptr) return lead("what", gpu_name(gpu));
    }
    if (situation.driver_branch > catalog.driver_branches.back().number) return lead("is_the_driver", true);
    for (const auto& package : situation.facts.packages.value_or()) {
        // Its own files are enough to judge it by.
        if (package.is_gpu_package && !package.extends_torch) continue;
        if (catalog.is_past_its_releases(package)) return lead("what", product_name(package.name));
    }
    return {};
}

}  // namespace

std::vector<Detector> package_detectors() {
    return {{"other-pythons", "others other is_listed", other_pythons, named_module},
            {"other-pip", "python", other_pip},
            {"no-framework", "executable", no_framework},
            {"unresolved-extension", "package is_companion symbol file", unresolved_extension},
            {"mismatched-companion", "package version theirs ours range range_file torch_is_prerelease differs_in",
             mismatched_companion},
            {"own-triton", "own_triton own_triton_series", nullptr, own_triton},
            {"mismatched-plugin", "package", mismatched_plugin},
            {"past-the-catalog", "what is_the_driver date", past_the_catalog}};
}

}  // namespace cuwhy::diagnose
