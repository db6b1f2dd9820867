#include "remedy/change.h"

#include "base/text.h"
#include "remedy/wheels.h"

namespace cuwhy::remedy {
namespace {

void install(const Selection& selection, Facts& facts) {
    std::vector<Package> coming;
    Words going = selection.wake.dropped;
    for (const auto& item : selection.items) {
        if (item.build == nullptr) continue;
        coming.push_back(package_from(item.install, *item.build));
        coming.back().cudnn = Fact<Version>::if_known(selection.last_cudnn, std::string(Build::kFile));
        going.push_back(item.install.package);
        append(going, rivals_of(*item.build, facts));
    }
    const auto is_going = [&](const Package& old) {
        // Its extra may bring a newer cuBLAS, and brings the plugin of its own release.
        const bool is_a_part = selection.torch() == nullptr && old.name.starts_with("nvidia-cublas");
        const auto owns_it = [&](const Selection::Item& item) {
            return item.build != nullptr && item.build->package->has_part(old.name);
        };
        return is_a_part || includes(going, old.name) || std::ranges::any_of(selection.items, owns_it) ||
               (plugin_cuda(old.name) && includes(going, before(old.name, "-cuda")));
    };
    for (const auto& old : facts.packages.value_or()) {
        if (is_going(old)) continue;
        coming.push_back(old);
        if (includes(selection.wake.mended, old.name)) coming.back().unresolved.clear();
    }
    facts.packages = {std::move(coming), ""};
    // What was read of their files no longer holds.
    std::erase_if(facts.linking.plans, [&](const LoadPlan& plan) { return includes(going, plan.package); });
}

}  // namespace

std::string Preferences::index_of(const catalog::PackageFile& package) const {
    const auto mirror = mirrors.find(package.name);
    return mirror == mirrors.end() || mirror->second.empty() ? package.index : mirror->second;
}

Package package_from(const Install& install, const Build& build) {
    const std::string source(Build::kFile);
    const bool is_torchs = build.package->is_torch();
    const auto version = is_torchs && !build.on_conda_forge ? install.tagged_version() : install.version;
    Package package{.name = install.package,
                    .framework = framework_of(install.package),
                    .version = Fact<Version>::if_known(Version::parse(version), source)};
    // Companions without a variant have no GPU code, and neither have other rows without a CUDA.
    if (is_torchs ? !install.variant.empty() : build.cuda || !build.variant.empty()) {
        package.backend = {build.cuda ? Backend::cuda : Backend::cpu, source};
        package.cuda = Fact<Version>::if_known(build.cuda, source);
    }
    if (const auto* range = build.requirement_on("torch")) package.needs_torch = {*range, source};
    package.is_gpu_package = !is_torchs && !package.is_framework();
    package.extends_torch = package.links_cuda = build.cuda && build.needs_torch();
    if (build.on_conda_forge) package.conda_channel = "conda-forge";
    return package;
}

Facts apply(const Change& change, Facts facts) {
    if (change.visible_devices) {
        facts.variables.erase("CUDA_VISIBLE_DEVICES");
        if (!change.visible_devices->empty())
            facts.variables["CUDA_VISIBLE_DEVICES"] = join(*change.visible_devices, ",");
        // What the driver listed, it listed under the old value.
        facts.driver.libcuda = {};
    }
    if (change.driver_branch) facts.driver = {.version = {Version{*change.driver_branch}, ""}, .supposed = true};
    if (facts.gpus) {
        for (auto& gpu : *facts.gpus) {
            if (change.visible_devices) gpu.ordinal.reset();
            if (change.driver_branch) gpu.driven = false;
            if (change.driver_branch) gpu.probe = {};
        }
    }
    if (change.new_python) {
        facts.python = {{.version = {*change.new_python, ""}, .kind = Python::Kind::venv}, ""};
        facts.packages = {{}, ""};
    }
    if (change.selection) install(*change.selection, facts);
    // What was printed belongs to the state before; only the facts can speak for the one after.
    facts.symptoms.clear();
    facts.hearsay = false;
    return facts;
}

}  // namespace cuwhy::remedy
