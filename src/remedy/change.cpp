#include "remedy/change.h"

#include "base/text.h"

namespace cuwhy::remedy {
namespace {

Package package_from(const Install& install, const catalog::TorchBuild& build) {
    const std::string source(catalog::TorchBuild::kFile);
    // Companions without a variant have no GPU code.
    const auto version = build.on_conda_forge ? install.version : install.tagged_version();
    Package package{.name = install.package, .version = Fact<Version>::if_known(Version::parse(version), source)};
    if (!install.variant.empty()) {
        package.backend = {Backend::cuda, source};
        package.cuda = Fact<Version>::if_known(build.cuda, source);
    }
    if (build.on_conda_forge) package.conda_channel = "conda-forge";
    return package;
}

/// What was read of its files no longer holds.
void forget_files_of(const std::string& name, Facts& facts) {
    std::erase_if(facts.linking.plans, [&](const LoadPlan& plan) { return plan.package == name; });
}

void replace(const Replacement& replacement, Facts& facts) {
    const std::string source(catalog::FrameworkBuild::kFile);
    const auto& build = *replacement.build;
    forget_files_of(replacement.old, facts);
    if (!facts.packages) facts.packages = {{}, ""};
    std::erase_if(*facts.packages, [&](const Package& package) {
        return package.name == replacement.old || package.name.starts_with("nvidia-cublas") ||
               (build.framework == Framework::jax && package.name.starts_with("jax-cuda"));
    });
    Package package{.name = build.package,
                    .framework = build.framework,
                    .version = {replacement.version, source},
                    .backend = {Backend::cuda, source},
                    .cuda = {build.cuda, source},
                    .cudnn = Fact<Version>::if_known(replacement.last_cudnn, source)};
    facts.packages->push_back(std::move(package));
}

void install(const Order& order, Facts& facts) {
    forget_files_of("torch", facts);
    std::vector<Package> packages;
    packages.reserve(order.packages.size());
    for (const auto& item : order.packages) packages.push_back(package_from(item, *order.build));
    for (const auto& old : facts.packages.value_or()) {
        if (std::ranges::find(packages, old.name, &Package::name) == packages.end()) packages.push_back(old);
    }
    facts.packages = {std::move(packages), ""};
}

}  // namespace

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
    if (change.replacement) replace(*change.replacement, facts);
    if (change.order && change.order->build != nullptr) install(*change.order, facts);
    // What was printed belongs to the state before; only the facts can speak for the one after.
    facts.symptoms.clear();
    facts.hearsay = false;
    return facts;
}

}  // namespace cuwhy::remedy
