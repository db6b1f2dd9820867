#include "remedy/driver_needs.h"

#include "base/text.h"
#include "diagnose/library_path.h"

namespace cuwhy::remedy {
namespace {

constexpr std::array kCausesOfUnservedGpus{"driver-dropped-gpu", "driver-too-old-for-gpu", "driver-needs-open-module",
                                           "driver-needs-proprietary-module"};

Driver healthy_driver(Fact<Version> version) { return {.version = std::move(version), .supposed = true}; }

/// Without what the present driver has said of it.
Gpu bare_gpu(const Gpu& gpu) {
    return {.name = gpu.name, .capability = gpu.capability, .source = gpu.source, .pci_address = gpu.pci_address};
}

bool has_nothing_to_run(const resolve::JudgedGpu& judged) {
    return judged.lacks_code() && judged.verdict.fit == catalog::Fit::no;
}

std::ptrdiff_t errors_among(const diagnose::Findings& findings) {
    return std::ranges::count(findings, Severity::error, &Finding::severity);
}

/// The fix is the driver that is picked.
Finding without_fixes(Finding finding) {
    finding.fix.reset();
    finding.alternative.reset();
    return finding;
}

/// Oldest first.
std::vector<int> branches_within(const catalog::DriverRange& range, const catalog::Catalog& catalog) {
    const int newest = range.last_branch.value_or(catalog.driver_branches.back().number);
    std::vector<int> branches;
    for (const auto& row : catalog.driver_branches) {
        if (!row.jetson_only && row.number >= range.least.value_or(Version{})[0] && row.number < newest)
            branches.push_back(row.number);
    }
    branches.push_back(newest);
    return branches;
}

}  // namespace

DriverNeeds::DriverNeeds(const Facts& machine, const std::vector<NamedFacts>& environments,
                         const catalog::Catalog& catalog)
    : situation_(machine, catalog),
      choice_(resolve::DriverChoice::of(situation_)),
      first_for_gpus_(choice_.range.least.value_or(Version{})) {
    for (const auto& gpu : machine.gpus.value_or()) {
        if (gpu.kernel_driver != "vfio-pci") gpus_.push_back(&gpu);
    }
    const auto branches = branches_within(choice_.range, catalog);
    for (const auto& read : environments) add_environment(read, branches);

    // Nothing tells which branch first has a model that the catalog, or the present driver, lacks.
    const Gpu* lead = choice_.lead;
    const Gpu* refused = situation_.kernel_told("gpu-not-in-driver").second;
    const bool is_new = lead != nullptr && (!lead->capability || catalog.architecture(*lead->capability) == nullptr);
    int least = is_new || (refused != nullptr && !choice_.leaves_out(*refused)) ? branches.back() : branches.front();
    if (is_new && lead->driven) least = std::min(least, situation_.driver_branch.value_or(least));
    for (const auto& environment : environments_) least = std::max(least, environment.least);
    choice_.range.least = Version{least};
}

void DriverNeeds::add_environment(const NamedFacts& read, const std::vector<int>& branches) {
    const auto driver_of = [](int branch) { return healthy_driver({Version{branch}, ""}); };
    Environment environment{.read = &read};
    const Facts at_best = trial_of(environment, driver_of(branches.back()));
    for (const auto& package : read.facts.packages.value_or()) {
        if (!package.has_view() || !package.backend.is(Backend::cuda)) continue;
        if (environment.package == nullptr) environment.package = &package;
        const resolve::Situation view(at_best, situation_.catalog, at_best.package(package.name));
        if (std::ranges::all_of(view.gpus, has_nothing_to_run)) environment.hopeless.push_back(package.name);
    }
    if (environment.package == nullptr) return;
    const auto lasting = faults_of(environment, driver_of(branches.back()));
    environment.lasting_errors = errors_among(lasting);
    const auto is_too_old = [&](int branch) {
        const auto faults = faults_of(environment, driver_of(branch));
        if (faults.size() <= lasting.size()) return false;
        // The search ends just above the last that it found too old.
        if (const Package* package = read.facts.package(faults.front().framework)) environment.package = package;
        return true;
    };
    environment.least = *std::partition_point(branches.begin(), branches.end() - 1, is_too_old);
    environments_.push_back(std::move(environment));
}

bool DriverNeeds::has_driver() const {
    const Driver& driver = situation_.facts.driver;
    // Libraries come with many a package, and are no sign of a module.
    return situation_.driver_version && (driver.version || driver.kernel.module_files);
}

Driver DriverNeeds::present_driver() const {
    Driver driver = healthy_driver(situation_.driver_version);
    driver.cuda = situation_.facts.driver.cuda;
    driver.kernel.is_open_module = situation_.has_open_module();
    driver.kernel.symptoms = situation_.facts.driver.kernel.symptoms;
    return driver;
}

Facts DriverNeeds::trial_of(const Environment& environment, const Driver& driver) const {
    Facts facts = environment.read->facts;
    facts.driver = driver;
    // The next program may be given any of the GPUs.
    facts.variables.erase("CUDA_VISIBLE_DEVICES");
    facts.gpus = {{}, situation_.facts.gpus.source()};
    for (const Gpu* gpu : gpus_) {
        if (!choice_.leaves_out(*gpu)) facts.gpus->push_back({.name = gpu->name, .capability = gpu->capability});
    }
    return facts;
}

diagnose::Findings DriverNeeds::faults_of(const Environment& environment, const Driver& driver) const {
    const Facts facts = trial_of(environment, driver);
    auto findings = diagnose::diagnose({facts, situation_.catalog});
    std::erase_if(findings, [&](const Finding& finding) {
        const bool is_of_a_copy = finding.cause == "driver-version-mismatch";
        return finding.severity == Severity::note || includes(environment.hopeless, finding.framework) ||
               (situation_.catalog.causes.of(finding).stage != diagnose::Stage::driver_fit && !is_of_a_copy);
    });
    return findings;
}

std::optional<Unserved> DriverNeeds::fault_of(const Gpu& gpu, const Driver& driver) const {
    const Facts facts{.system = {.os = situation_.facts.system.os}, .gpus = {{bare_gpu(gpu)}, ""}, .driver = driver};
    for (auto& finding : diagnose::diagnose({facts, situation_.catalog})) {
        if (includes(kCausesOfUnservedGpus, finding.cause))
            return Unserved{&gpu, "", without_fixes(std::move(finding))};
    }
    return std::nullopt;
}

bool DriverNeeds::is_served() const {
    if (!has_driver()) return false;
    const Driver driver = present_driver();
    const auto has_gpu = [&](const Gpu* gpu) {
        return gpu->driven || choice_.leaves_out(*gpu) || !fault_of(*gpu, driver);
    };
    return std::ranges::all_of(gpus_, has_gpu) && std::ranges::all_of(environments_, [&](const Environment& one) {
               return errors_among(faults_of(one, driver)) <= one.lasting_errors;
           });
}

std::vector<Unserved> DriverNeeds::unserved_now() const {
    std::vector<Unserved> all;
    if (!has_driver()) return all;
    const Driver driver = present_driver();
    for (const Gpu* gpu : gpus_) {
        if (auto fault = gpu->driven ? std::nullopt : fault_of(*gpu, driver)) all.push_back(std::move(*fault));
    }
    for (const auto& environment : environments_) {
        for (auto& finding : faults_of(environment, driver))
            all.push_back({nullptr, environment.read->name, without_fixes(std::move(finding))});
    }
    return all;
}

std::vector<Unserved> DriverNeeds::unserved_by(const Fact<Version>& version) const {
    Driver driver = healthy_driver(version);
    if (choice_.needs_open_module && !situation_.has_windows_driver() && !version->surely_below(first_for_gpus_))
        driver.kernel.is_open_module = {true, ""};
    const bool is_present_branch = situation_.driver_version.value_or()[0] == (*version)[0];
    std::vector<Unserved> all;
    for (const Gpu* gpu : gpus_) {
        auto fault = fault_of(*gpu, driver);
        if (!fault) continue;
        if (fault->finding.cause == "driver-needs-proprietary-module") {
            // The rest would say that the open module is installed.
            fault->finding.evidence.resize(1);
        } else if (gpu->driven && is_present_branch) {
            continue;
        }
        all.push_back(std::move(*fault));
    }
    for (const auto& environment : environments_) {
        Driver seen = driver;
        // A forward-compatibility libcuda stays where it is. It serves an older module, and no newer one.
        const resolve::Situation now(environment.read->facts, situation_.catalog);
        if (const auto* copy = diagnose::loaded_driver_library(now); copy != nullptr && copy->is_compat()) {
            seen.libraries = {{*copy}, ""};
            if (copy->version() < *version) seen.kernel_module = version;
            if (now.driver_works() && !seen.kernel_module) seen.cuda = now.facts.driver.cuda;
        }
        for (auto& finding : faults_of(environment, seen)) {
            const bool has_own_cure = finding.cause == "driver-version-mismatch";
            all.push_back({nullptr, environment.read->name,
                           has_own_cure ? std::move(finding) : without_fixes(std::move(finding))});
        }
    }
    return all;
}

}  // namespace cuwhy::remedy
