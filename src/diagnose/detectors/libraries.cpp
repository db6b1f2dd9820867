#include <array>

#include "base/path.h"
#include "base/text.h"
#include "catalog/library_names.h"
#include "diagnose/detector.h"
#include "diagnose/evidence.h"
#include "diagnose/library_path.h"
#include "diagnose/named_libraries.h"

/// What the loader finds for the framework in view, and the libraries that a message names.
namespace cuwhy::diagnose {
namespace {

using Loads = std::vector<loader::Load>;

Loads failures_that(bool were_found, const Situation& situation) {
    auto loads = situation.failed_loads;
    std::erase_if(loads, [&](const loader::Load& load) { return load.was_found() != were_found; });
    return loads;
}

const loader::Load& worst_of(const Loads& failures) {
    return *std::ranges::min_element(failures, {}, &loader::Load::need);
}

Values values_of(const loader::Load& failure, const Situation& situation) {
    constexpr std::array kNeeds{"start", "gpu", "work", "part", "part"};
    const Linking& linking = situation.facts.linking;
    return {{"library", path::filename(failure.name)},
            {"need", kNeeds.at(static_cast<size_t>(failure.need))},
            {"trail", trail_evidence(situation, failure)},
            {"is_a_missing_dll", linking.setup.is_windows() && !failure.was_found()},
            {"variables_are_known", linking.variables_known},
            {"variable", linking.setup.is_windows() ? "PATH" : "LD_LIBRARY_PATH"}};
}

bool torch_loads_them(const Situation& situation, const Loads& missing) {
    const Package* torch = situation.facts.package("torch");
    if (torch == nullptr || situation.torch != nullptr) return false;
    const Situation with_torch(situation.facts, situation.catalog, torch);
    return std::ranges::all_of(missing, [&](const loader::Load& load) {
        return std::ranges::any_of(with_torch.loads, [&](const loader::Load& other) {
            return lower(other.name) == lower(load.name) && other.was_found();
        });
    });
}

Leads missing_libraries(const Situation& situation) {
    const auto missing = failures_that(false, situation);
    if (missing.empty()) return {};
    std::vector<std::string> files;
    for (const auto& load : missing) add_once(files, path::filename(load.name));
    const auto is_in_wheels = [](const loader::Repair& repair) {
        return repair.added.toolkit.empty() && !repair.added.folders.empty() && is_enough(repair);
    };
    Lead lead{values_of(worst_of(missing), situation)};
    lead.values.insert(
        {{"files", files},
         {"wheels_have_them", situation.torch == nullptr && std::ranges::any_of(repairs_for(situation), is_in_wheels)},
         {"torch_loads_them", torch_loads_them(situation, missing)}});
    return {lead};
}

Leads unfit_library(const Situation& situation) {
    const auto unfit = failures_that(true, situation);
    if (unfit.empty()) return {};
    const loader::Load& worst = worst_of(unfit);
    Lead lead{values_of(worst, situation)};
    lead.values.insert({{"is_broken", worst.result == loader::Load::Result::broken},
                        {"least", worst.least},
                        {"release", worst.release},
                        {"symbol", worst.lacks.empty() ? "" : worst.lacks.front()}});
    return {lead};
}

/// Wheels for two CUDA releases share the names of cuDNN's and NCCL's files, and the one installed last wins.
Leads overwritten_wheel(const Situation& situation) {
    if (situation.plan == nullptr || !failures_that(true, situation).empty()) return {};
    const auto ending = "-cu" + situation.framework->cuda.value_or().first(1).text();
    for (const auto& wheel : *situation.facts.packages) {
        const auto is_spoiled = [&](const loader::Load& load) {
            return load.was_found() && includes(wheel.spoiled_files, path::normal(load.trail.back().path));
        };
        if (wheel.overwritten_by.empty() || !wheel.name.ends_with(ending) ||
            std::ranges::none_of(situation.loads, is_spoiled))
            continue;
        const auto theirs =
            Version::parse_plain(after(wheel.overwritten_by.substr(wheel.overwritten_by.rfind('-')), "-cu"));
        const bool is_needed = std::ranges::any_of(*situation.facts.packages, [&](const Package& other) {
            return other.has_view() && theirs && other.cuda.value_or()[0] == (*theirs)[0];
        });
        const auto& driver = situation.driver.cuda;
        return {Lead{{{"wheel", package_value(wheel)},
                      {"other", wheel.overwritten_by},
                      {"file", within(wheel, wheel.spoiled_files.front())},
                      {"is_needed", is_needed},
                      {"is_for_a_newer_driver", theirs && driver && driver->surely_below(*theirs)}}}};
    }
    return {};
}

Values named_libraries(const Situation& situation, const Symptom& symptom) {
    const auto named = NamedLibraries::in(situation);
    const auto& cuda = named.cuda;
    const auto name = symptom.value("library");
    const auto library = catalog::identify(name);
    const auto major = cuda ? std::optional(cuda->first(1)) : std::nullopt;
    const auto runtime = Version::parse_plain(after(name, "libcudart.so."));
    const bool is_torchs_cudnn = !named.cudnn || situation.torch == nullptr ||
                                 (*named.cudnn)[0] == situation.build.cudnn.value_or(Version{9})[0];
    return {{"files", named.files},
            {"file_count", static_cast<int>(named.files.size())},
            {"is_among_them", includes(named.files, name)},
            {"cuda", cuda},
            {"cuda_major", major},
            {"cuda_series", cuda >= Version{11} ? major : cuda},
            {"cudnn", named.cudnn ? named.cudnn->up_to(2) : Value()},
            {"cudnn_major", named.cudnn ? named.cudnn->first(1) : Value()},
            {"part", library.part},
            {"major", std::string(before(library.soname, "."))},
            {"wheels_have_them", !named.in_wheels.empty()},
            {"would_replace_torchs_cudnn", !is_torchs_cudnn},
            {"are_torchs", named.are_torchs},
            {"is_of_another_cuda", runtime && situation.build.cuda && (*runtime)[0] != (*situation.build.cuda)[0]},
            {"loads_were_followed", situation.plan != nullptr && situation.plan->judges_all}};
}

}  // namespace

std::vector<Detector> library_detectors() {
    return {{"missing-libraries",
             "library need trail is_a_missing_dll variables_are_known variable files wheels_have_them torch_loads_them",
             missing_libraries},
            {"unfit-library",
             "library need trail is_a_missing_dll variables_are_known variable is_broken least release symbol",
             unfit_library},
            {"overwritten-wheel", "wheel other file is_needed is_for_a_newer_driver", overwritten_wheel},
            {"named-libraries",
             "files file_count is_among_them cuda cuda_major cuda_series cudnn cudnn_major part major wheels_have_them "
             "would_replace_torchs_cudnn are_torchs is_of_another_cuda "
             "loads_were_followed",
             nullptr, named_libraries}};
}

}  // namespace cuwhy::diagnose
