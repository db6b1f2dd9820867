#include "resolve/situation.h"

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "loader/repairs.h"
#include "resolve/devices.h"
#include "resolve/driver_choice.h"

namespace cuwhy::resolve {
namespace {

using catalog::Obstacle;

bool is_about_the_driver(Obstacle obstacle) {
    return obstacle == Obstacle::driver_too_old || obstacle == Obstacle::ptx_too_new ||
           obstacle == Obstacle::packed_too_new;
}

const catalog::Build* official_row(const Package& torch, const std::string& platform, const catalog::Catalog& catalog) {
    if (!torch.version || torch.version->is_prerelease() || torch.version->size() < 3) return nullptr;
    // Any other local tag is a vendor's, or a build from source.
    if (!torch.version->local().empty() && torch.variant().empty()) return nullptr;
    const bool from_conda_forge = torch.conda_channel == "conda-forge";
    for (const auto& row : catalog.builds_of("torch", *torch.version)) {
        if (row.platform == platform && row.cuda && row.cuda == torch.cuda.value() &&
            row.on_conda_forge == from_conda_forge)
            return &row;
    }
    return nullptr;
}

catalog::CompiledCode build_of(const Package& torch, const catalog::Build* row) {
    auto build = row == nullptr ? catalog::CompiledCode{} : catalog::CompiledCode::of(*row);
    build.cuda = torch.cuda.value();
    if (torch.targets) build.targets = *torch.targets;
    // A list that could not be read may be unlike the catalog's.
    build.targets_confirmed = torch.targets || (build.targets_confirmed && torch.targets.why().empty());
    if (torch.cudnn) {
        build.cudnn = *torch.cudnn;
        build.cudnn_confirmed = true;
    }
    return build;
}

/// The catalog describes the makers' own wheels, and no other build.
catalog::CompiledCode other_build(const Package& package, const Situation& situation) {
    const auto* file = situation.catalog.package(package.name);
    // The makers' own compiled part may have a tag.
    const bool may_have_tag = file != nullptr && !file->compiled_part.empty();
    const bool is_official = package.installer != Installer::conda && situation.platform() == "linux-x86_64" &&
                             (package.version.value_or().local().empty() || may_have_tag);
    const auto* row = is_official ? situation.catalog.build_of(package) : nullptr;
    auto build = row == nullptr ? catalog::CompiledCode{} : catalog::CompiledCode::of(*row);
    if (package.cuda && (package.cuda->size() > 1 || !build.cuda)) build.cuda = *package.cuda;
    if (package.targets) build.targets = *package.targets;
    build.targets_confirmed = build.targets_confirmed || package.targets;
    // The row has only the oldest cuDNN that will do.
    build.cudnn = package.cudnn.value();
    // From CUDA 11 on, any libraries of the same major release will do. Without a wheel to say, the newest may be
    // there.
    if (build.cuda >= Version{11}) {
        const Package* cublas = situation.facts.package("nvidia-cublas-cu" + build.cuda->first(1).text());
        build.libraries_cuda = cublas != nullptr && cublas->version ? cublas->version->series() : build.cuda->first(1);
    }
    return build;
}

/// Of a package whose files were read, the catalog tells only the oldest GPU that it compiles for as it runs.
catalog::CompiledCode package_build(const Package& package, const Situation& situation) {
    const auto* row = situation.catalog.build_of(package);
    auto build = row == nullptr ? catalog::CompiledCode{} : catalog::CompiledCode::of(*row);
    if (!package.folder.empty()) {
        // It chooses among its kernels, so only "none fits" counts against it.
        build = {.targets = package.targets_of_libraries(),
                 .floor = package.libraries.empty() ? build.floor : std::nullopt};
    }
    if (package.cuda) build.cuda = *package.cuda;
    if (const auto* file = situation.catalog.package(package.name); file != nullptr && build.targets.empty())
        build.floor = std::max(build.floor, file->floor);
    // An old CUDA keeps its PTX from a new GPU only through cuBLAS and cuDNN.
    const bool has_old_libraries = std::ranges::any_of(situation.loads, [](const loader::Load& load) {
        return includes(std::array{"cublas", "cudnn"}, cuda_part_of(path::filename(load.name)));
    });
    if (build.cuda)
        build.libraries_cuda =
            has_old_libraries ? build.cuda->first(1) : situation.catalog.cuda_releases.back().version;
    return build;
}

const Package* main_framework(const Facts& facts) {
    const Package* found = facts.package("torch");
    if (found != nullptr || !facts.packages) return found;
    const auto merit = [](const Package& package) {
        return std::tuple(package.backend.is(Backend::cuda), package.is_framework(), !package.libraries.empty(),
                          package.needed_by.empty());
    };
    for (const auto& package : *facts.packages) {
        if (package.has_view() && (found == nullptr || merit(package) > merit(*found))) found = &package;
    }
    return found;
}

/// A code from the driver is the same symptom as that code in a paste.
void add_refusal(std::vector<Symptom>& symptoms, const DriverCall& call, std::string_view api,
                 const catalog::Catalog& catalog) {
    const auto* error = call.outcome == DriverCall::Outcome::refused ? catalog.error_code(api, call.code) : nullptr;
    // "No device" and "no driver" have causes that the machine's other facts show better.
    if (error == nullptr || error->symptom.empty() || error->symptom == "no-device" ||
        error->symptom == "driver-not-running")
        return;
    symptoms.push_back({.id = error->symptom == "unknown-error" ? "unknown-at-start" : error->symptom,
                        .text = call.function + ": " + error->name + ", " + error->meaning,
                        .source = call.library});
}

}  // namespace

bool is_held_back_by_its_limit(const Facts& facts) {
    // Out of memory, not initialised, a failed call of the system, and the unknown error.
    constexpr std::array kCodes{2, 3, 304, 999};
    const DriverCall& call = facts.driver.libcuda;
    return facts.system.address_limit && call.outcome == DriverCall::Outcome::refused && includes(kCodes, call.code);
}

bool JudgedGpu::lacks_code() const {
    return std::ranges::any_of(verdict.problems, [](const catalog::Problem& problem) {
        return !is_about_the_driver(problem.obstacle) && problem.weight != catalog::Weight::caveat;
    });
}

Situation::Situation(const Facts& observed, const catalog::Catalog& tables, const Package* in_view)
    : facts(observed),
      catalog(tables),
      framework(in_view != nullptr ? in_view : main_framework(observed)),
      torch(framework != nullptr && framework->name == "torch" && !views(Framework::program) ? framework : nullptr) {
    work_out_driver();
    follow_loader();
    if (framework != nullptr && framework->is_gpu_package) {
        judge_gpu_package();
    } else if (torch != nullptr && torch->backend.is(Backend::cuda)) {
        torch_row = official_row(*torch, platform(), catalog);
        build = build_of(*torch, torch_row);
    } else if (framework != nullptr && framework->backend.is(Backend::cuda)) {
        build = other_build(*framework, *this);
    }
    auto visible = visible_gpus(facts);
    if (visible.size() > 1 && !facts.hearsay) {
        // A card on the bus that the driver is not going to have must not decide what is installed.
        const auto choice = DriverChoice::of(*this);
        const auto is_idle = [&](const Gpu& gpu) {
            return !gpu.driven && !gpu.pci_address.empty() && choice.leaves_out(gpu);
        };
        if (!std::ranges::all_of(visible, is_idle)) std::erase_if(visible, is_idle);
    }
    for (auto& gpu : visible) {
        auto verdict = catalog::compatibility(catalog, build, gpu.capability.value(), driver);
        gpus.push_back({std::move(gpu), std::move(verdict)});
    }
    add_symptoms();
}

void Situation::work_out_driver() {
    driver = {.cuda = facts.driver.cuda.value(), .windows = has_windows_driver()};
    // A Jetson's driver has numbers of its own.
    driver_version = facts.driver.version ? facts.driver.version : version_of_unloaded_driver();
    if (!facts.system.jetson) driver.version = driver_version.value();
    if (const auto* branch = driver.version ? catalog.branch_of(*driver.version) : nullptr) {
        driver_branch = branch->number;
        if (!driver.cuda) driver.cuda = branch->max_cuda;
    } else if (driver.version) {
        driver_branch = (*driver.version)[0];
    } else if (driver.cuda && !facts.system.jetson) {
        const auto* first = catalog.first_branch_for(*driver.cuda);
        if (first != nullptr && first->max_cuda == driver.cuda) driver_branch = first->number;
    }
}

Fact<Version> Situation::version_of_unloaded_driver() const {
    if (!facts.gpus || !facts.driver.kernel_module.is_absent() || facts.system.container || has_windows_driver())
        return {};
    for (const auto& library : facts.driver.libraries.value_or()) {
        if (library.version() && !library.is_compat()) return {*library.version(), library.real_path};
    }
    for (const auto& symptom : facts.driver.kernel.symptoms) {
        if (const auto version = Version::parse_plain(symptom.value("driver"))) return {*version, symptom.source};
    }
    return {};
}

std::pair<const Symptom*, const Gpu*> Situation::kernel_told(std::string_view id) const {
    for (const auto& symptom : facts.driver.kernel.symptoms) {
        for (const auto& gpu : facts.gpus.value_or()) {
            const bool is_its = gpu.pci_address.starts_with(symptom.value("address"));
            if (symptom.id == id && is_its && !gpu.driven && gpu.kernel_driver != "vfio-pci") return {&symptom, &gpu};
        }
    }
    return {};
}

Fact<bool> Situation::has_open_module() const {
    const KernelState& kernel = facts.driver.kernel;
    if (!kernel.is_open_module.is_unknown()) return kernel.is_open_module;
    for (const auto& [id, is_open] : {std::pair{"needs-proprietary-module", true}, {"needs-open-module", false}}) {
        if (const Symptom* told = kernel_told(id).first) return {is_open, told->source};
    }
    for (const auto& file : kernel.module_files.value_or()) {
        if (file.is_open && (file.kernel == kernel.release || kernel.release.empty())) return {true, file.path};
    }
    return {};
}

void Situation::follow_loader() {
    const auto& plans = facts.linking.plans;
    const auto found =
        framework == nullptr ? plans.end() : std::ranges::find(plans, framework->name, &LoadPlan::package);
    if (found == plans.end()) return;
    plan = &*found;
    loader::RecordedFiles files(facts.linking);
    loads = loader::follow(*plan, facts.linking.setup, facts.variables, files);
    failed_loads = loader::failures_among(loads, *plan);
}

void Situation::judge_gpu_package() {
    const Package& package = *framework;
    if (!package.runs_on_torch()) {
        if (package.backend.is(Backend::cuda)) build = package_build(package, *this);
        return;
    }
    // PyTorch's view judges its code, and a driver that runs the one runs the other.
    const Package* base = facts.package("torch");
    const bool differs = base != nullptr && base->cuda && package.cuda && (*base->cuda)[0] != (*package.cuda)[0];
    const bool finds_its_own = failed_loads.empty() && std::ranges::any_of(loads, [](const loader::Load& load) {
                                   return !cuda_part_of(path::filename(load.name)).empty();
                               });
    is_for_another_cuda = differs && package.links_cuda && !finds_its_own;
    if (base != nullptr && base->backend.is(Backend::cuda) && package.libraries.empty() && !package.folder.empty())
        build.floor = package_build(package, *this).floor;
    if (differs && !is_for_another_cuda) build.cuda = *package.cuda;
    // Where a fix has replaced PyTorch, what the old one loaded says nothing.
    const auto& plans = facts.linking.plans;
    if (is_for_another_cuda || std::ranges::find(plans, "torch", &LoadPlan::package) == plans.end())
        failed_loads.clear();
}

void Situation::add_symptoms() {
    symptoms = facts.symptoms;
    add_refusal(symptoms, facts.driver.libcuda, "driver", catalog);
    if (is_held_back_by_its_limit(facts)) symptoms.resize(facts.symptoms.size());
    // Programs can do without NVML.
    if (!driver_works()) add_refusal(symptoms, facts.driver.nvml, "nvml", catalog);
    if (gpus_differ()) return;
    std::vector<Symptom> refusals;
    for (const auto& judged : gpus) add_refusal(refusals, judged.gpu.probe, "driver", catalog);
    // The other codes would blame the program or its build, and the probe's kernel is sound.
    constexpr std::array kOfTheMachine{"gpu-in-use", "out-of-memory",   "hardware-fault", "unknown-at-start",
                                       "not-ready",  "driver-mismatch", "not-licensed",   "not-supported"};
    std::erase_if(refusals, [&](const Symptom& symptom) { return !includes(kOfTheMachine, symptom.id); });
    append(symptoms, refusals);
}

const std::vector<Situation>& Situation::other_views() const {
    if (other_views_) return *other_views_;
    std::vector<Situation> views;
    if (facts.packages) {
        for (const auto& package : *facts.packages) {
            if (package.has_view() && &package != framework) views.emplace_back(facts, catalog, &package);
        }
    }
    other_views_ = std::make_shared<const std::vector<Situation>>(std::move(views));
    return *other_views_;
}

std::string Situation::platform() const {
    const auto os = facts.system.os.value_or(Os::gnu_linux);
    std::string family = os == Os::windows ? "windows" : "linux";
    if (os == Os::macos) family = "macos";
    return family + "-" + facts.system.arch.value_or("x86_64");
}

bool Situation::driver_works() const {
    return facts.driver.libcuda.outcome == DriverCall::Outcome::answered &&
           std::ranges::any_of(gpus, [](const JudgedGpu& judged) { return judged.gpu.ordinal.has_value(); });
}

const Symptom* Situation::saw(std::string_view id) const {
    const auto found = std::ranges::find(symptoms, id, &Symptom::id);
    return found == symptoms.end() ? nullptr : &*found;
}

bool Situation::gpus_differ() const {
    return std::ranges::any_of(gpus, &JudgedGpu::is_unusable) && !std::ranges::all_of(gpus, &JudgedGpu::is_unusable);
}

const JudgedGpu* Situation::blocked_by(Obstacle obstacle) const {
    if (gpus_differ() && !is_about_the_driver(obstacle)) return nullptr;
    const auto found =
        std::ranges::find_if(gpus, [&](const JudgedGpu& judged) { return judged.verdict.find(obstacle) != nullptr; });
    return found == gpus.end() ? nullptr : &*found;
}

}  // namespace cuwhy::resolve
