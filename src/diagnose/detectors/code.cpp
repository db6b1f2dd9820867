#include <array>

#include "base/text.h"
#include "diagnose/building.h"
#include "diagnose/context.h"
#include "diagnose/detector.h"
#include "diagnose/evidence.h"
#include "diagnose/libraries.h"

/// Whether a build has code that the GPU and the driver can run.
namespace cuwhy::diagnose {
namespace {

using catalog::Obstacle;

constexpr std::array kObstacles{"gpu-newer",      "gpu-older",        "gap",
                                "other-chip",     "ptx-predates-gpu", "ptx-too-new",
                                "packed-too-new", "driver-too-old",   "cudnn-floor"};

Values values_of(const catalog::Problem& problem) {
    constexpr std::array kWeights{"proven", "likely", "doubtful", "caveat"};
    return {{"obstacle", kObstacles.at(static_cast<size_t>(problem.obstacle))},
            {"weight", kWeights.at(static_cast<size_t>(problem.weight))}};
}

/// One lead for each obstacle that the framework in view meets.
Leads build_against_gpu(const Situation& situation) {
    Leads leads;
    std::vector<std::string> obstacles;
    for (size_t index = 0; index < kObstacles.size(); ++index) {
        const JudgedGpu* judged = situation.blocked_by(static_cast<Obstacle>(index));
        if (judged == nullptr) continue;
        const Gpu& gpu = judged->gpu;
        const auto& cudnn = situation.framework->cudnn;
        const auto* architecture = gpu.capability ? situation.catalog.architecture(*gpu.capability) : nullptr;
        Values& values =
            leads.emplace_back(values_of(*judged->verdict.find(static_cast<Obstacle>(index))), &gpu).values;
        values["cudnn"] = situation.build.cudnn;
        values["cudnn_file"] =
            cudnn ? within(*situation.framework, cudnn.source()) : std::string(catalog::Build::kFile);
        values["driver_has_gpu"] =
            architecture != nullptr && (gpu.driven || situation.driver_branch <= architecture->last_branch);
        obstacles.emplace_back(kObstacles.at(index));
    }
    for (auto& lead : leads) lead.values["obstacles"] = obstacles;
    return leads;
}

/// Such a package chooses among its libraries as it runs.
bool is_for_late_chips(const Package& package) {
    const auto has_only = [](bool (*is_such)(const Target&)) {
        return [=](const Library& library) { return std::ranges::all_of(targets_in_any_part(*library.code), is_such); };
    };
    return std::ranges::any_of(package.libraries, has_only([](const Target& one) { return one.suffix != '\0'; })) &&
           std::ranges::all_of(package.libraries,
                               has_only([](const Target& one) { return one.capability >= Capability{90}; }));
}

Leads package_without_code(const Situation& situation) {
    Leads leads;
    for (const auto& [package, judged, problem, evidence] : packages_without_code(situation)) {
        leads.push_back({{{"obstacle", kObstacles.at(static_cast<size_t>(problem.obstacle))},
                          {"package", package->name},
                          {"product", product_name(package->name)},
                          {"is_companion", is_torch_companion(package->name)},
                          {"is_for_late_chips", is_for_late_chips(*package)},
                          {"code", evidence}},
                         &judged->gpu});
    }
    return leads;
}

Leads packages_meeting(Obstacle obstacle, const Situation& situation) {
    auto leads = package_without_code(situation);
    std::erase_if(leads, [&](const Lead& lead) {
        return !includes(lead.values.at("obstacle").words, kObstacles.at(static_cast<size_t>(obstacle)));
    });
    return leads;
}

Leads driver_against_build(const Situation& situation) {
    const auto& cuda = situation.build.cuda;
    const auto verdict = catalog::compatibility(situation.catalog, situation.build, std::nullopt, situation.driver);
    const auto* problem = verdict.find(Obstacle::driver_too_old);
    if (problem == nullptr || !cuda) return packages_meeting(Obstacle::packed_too_new, situation);
    Lead lead{values_of(*problem)};
    lead.values["least"] = catalog::least_driver(situation.catalog, *cuda, situation.driver.windows);
    return {lead};
}

Value first_branch_for(const Situation& situation, const std::optional<Version>& cuda) {
    const auto* branch = cuda ? situation.catalog.first_branch_for(*cuda) : nullptr;
    return branch == nullptr ? Value() : branch->number;
}

Values branch_that_it_needs(const Situation& situation, const Symptom& symptom) {
    return {{"branch", first_branch_for(situation, Version::parse_plain(symptom.value("needs")))}};
}

Leads ptx_against_driver(const Situation& situation) {
    const JudgedGpu* judged = situation.blocked_by(Obstacle::ptx_too_new);
    if (judged == nullptr) return packages_meeting(Obstacle::ptx_too_new, situation);
    return {Lead{values_of(*judged->verdict.find(Obstacle::ptx_too_new)), &judged->gpu}};
}

/// The newest CUDA that may have written the PTX, where the driver is older.
Values newest_cuda(const Situation& situation, const Symptom& /*symptom*/) {
    auto cuda = situation.build.cuda;
    for (const auto& toolkit : situation.facts.toolkits) cuda = std::max(cuda, toolkit.version.value());
    return {{"cuda", cuda},
            {"branch", first_branch_for(situation, cuda > situation.driver.cuda ? cuda : std::nullopt)}};
}

/// A few kernels are translated in no time.
bool is_slow_to_translate(const Package& package, const Situation& situation) {
    constexpr int kMany = 20;
    if (!package.is_gpu_package) return true;
    int parts = 0;
    for (const auto& library : package.libraries) {
        for (const auto& part : library.code.value_or()) parts += part.count;
    }
    return parts >= kMany && !(is_incidental(package, situation) && is_beside_a_cuda_build(&package, situation));
}

Leads only_ptx(const Situation& situation) {
    if (situation.framework != nullptr && !is_slow_to_translate(*situation.framework, situation)) return {};
    for (const auto& [gpu, verdict] : situation.gpus) {
        if (verdict.fit == catalog::Fit::through_ptx) return {Lead{.gpu = &gpu}};
    }
    return {};
}

/// TORCH_CUDA_ARCH_LIST leaves it out.
Leads unlisted_gpu(const Situation& situation) {
    const auto listed =
        situation.facts.build_tools && situation.torch != nullptr ? listed_targets(situation.facts) : CodeSet{};
    for (const auto& [gpu, verdict] : situation.gpus) {
        if (!listed.empty() && gpu.capability &&
            catalog::compatibility(situation.catalog, {.targets = listed}, *gpu.capability, {}).fit == catalog::Fit::no)
            return {Lead{.gpu = &gpu}};
    }
    return {};
}

/// Where the GPU falls beside the framework's own list.
const char* own_side(const Situation& situation) {
    for (const auto& judged : situation.gpus) {
        if (!judged.lacks_code()) continue;
        const auto obstacle = judged.verdict.problems.front().obstacle;
        if (obstacle == Obstacle::gpu_newer || obstacle == Obstacle::ptx_predates_gpu) return "newer";
        return obstacle == Obstacle::gpu_older ? "older" : "gap";
    }
    return only_ptx(situation).empty() ? "fits" : "only-ptx";
}

/// The same for the builds that a text could mean.
const char* catalog_side(const Situation& situation, Capability gpu) {
    const Package* torch = situation.torch;
    const char* side = "";
    const auto python = situation.facts.python_version();
    const bool is_stated = torch != nullptr && (torch->version || torch->cuda);
    if (torch == nullptr || (!is_stated && !python)) return side;
    for (const auto& row : situation.catalog.packages.builds_on("torch", situation.platform())) {
        if (!row.cuda || row.platform != situation.platform() ||
            (torch->version && !row.version.starts_with(*torch->version)) ||
            (torch->cuda && *torch->cuda != *row.cuda) || (!is_stated && !row.serves_python(*python, false)))
            continue;
        const auto problems =
            catalog::compatibility(situation.catalog, {.targets = row.targets, .cuda = row.cuda}, gpu, {}).problems;
        if (!problems.empty() && problems.front().obstacle == Obstacle::gpu_older) return "older";
        if (!problems.empty() || *side == '\0') side = problems.empty() ? "fits" : "newer";
    }
    return side;
}

/// The newest CUDA that the stated PyTorch can have.
std::optional<Version> newest_cuda_of_torch(const Situation& situation) {
    std::optional<Version> newest = situation.build.cuda;
    if (newest || situation.torch == nullptr || !situation.torch->version) return newest;
    // The catalog starts at 1.0, and those before were for CUDA 9 at most.
    if (*situation.torch->version < Version{1}) return Version{9, 2};
    for (const auto& row : situation.catalog.packages.builds_on("torch", situation.platform())) {
        if (row.version.starts_with(*situation.torch->version)) newest = std::max(newest, row.cuda);
    }
    return newest;
}

Values missing_code(const Situation& situation, const Symptom& /*symptom*/) {
    const Gpu* gpu = known_gpu(situation);
    if (gpu == nullptr) return {};
    const auto* architecture = situation.catalog.architecture(*gpu->capability);
    const bool has_first = architecture != nullptr && architecture->first_toolkit;
    std::optional<Version> newest_toolkit;
    for (const auto& toolkit : situation.facts.toolkits)
        newest_toolkit = std::max(newest_toolkit, toolkit.version.value());
    const bool has_list = !situation.build.targets.empty();
    return {{"own_side", has_list ? own_side(situation) : ""},
            {"catalog_side", has_list ? "" : catalog_side(situation, *gpu->capability)},
            {"first_major", has_first ? architecture->first_toolkit->first(1) : Value()},
            {"torchs_cuda", newest_cuda_of_torch(situation)},
            {"newest_toolkit", newest_toolkit}};
}

/// Where the GPU falls beside the range that a message states.
Values stated_range(const Situation& situation, const Symptom& symptom) {
    const Gpu* gpu = known_gpu(situation);
    const auto most = Capability::parse(symptom.value("most"));
    if (gpu == nullptr || !most) return {};
    if (gpu->capability->generation() > most->generation()) return {{"side_of_range", "newer"}};
    return {{"side_of_range", *gpu->capability < Capability::parse(symptom.value("least")) ? "older" : "inside"},
            {"is_of_last_generation", gpu->capability->generation() == most->generation()}};
}

Leads triton_on_gpu(const Situation& situation) {
    Leads leads;
    if (situation.torch == nullptr || !situation.build.cuda || situation.torch->version.value_or() < Version{2})
        return leads;
    const auto triton = situation.catalog.companion_of(*situation.torch->version, "triton");
    for (const auto& [gpu, verdict] : situation.gpus) {
        if (verdict.fit == catalog::Fit::native) leads.push_back({{{"triton", triton}}, &gpu});
    }
    return leads;
}

}  // namespace

std::vector<Detector> code_detectors() {
    return {
        {"build-against-gpu", "obstacle obstacles weight cudnn cudnn_file driver_has_gpu", build_against_gpu},
        {"package-without-code", "obstacle package product is_companion is_for_late_chips code", package_without_code},
        {"driver-against-build", "obstacle weight least package product is_companion is_for_late_chips code branch",
         driver_against_build, branch_that_it_needs},
        {"ptx-against-driver", "obstacle weight package product is_companion is_for_late_chips code cuda branch",
         ptx_against_driver, newest_cuda},
        {"only-ptx", "", only_ptx},
        {"unlisted-gpu", "", unlisted_gpu},
        {"missing-code", "own_side catalog_side first_major torchs_cuda newest_toolkit", nullptr, missing_code},
        {"stated-range", "side_of_range is_of_last_generation", nullptr, stated_range},
        {"triton-on-gpu", "triton", triton_on_gpu}};
}

}  // namespace cuwhy::diagnose
