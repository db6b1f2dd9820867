#include "remedy/change_fix.h"

#include "base/text.h"
#include "diagnose/commands.h"
#include "remedy/driver_fix.h"
#include "remedy/install_fix.h"
#include "remedy/no_fix.h"

namespace cuwhy::remedy {
namespace {

Fix devices_fix(const std::vector<std::string>& devices) {
    if (devices.empty()) {
        return {.summary = msg("remove the variable"),
                .commands = {{Command::Kind::unset, {"CUDA_VISIBLE_DEVICES"}}},
                .remarks = {msg("This lasts until the shell is closed. Remove it from your start-up file too, unless "
                                "an administrator put it there.")}};
    }
    return diagnose::show_only(devices, msg("show programs only the GPUs that they can use"));
}

}  // namespace

Message summary_of(const Selection& selection, const std::optional<Version>& new_python, const Situation& situation) {
    const Build& build = selection.lead();
    const Version cuda = build.cuda.value_or(Version{});
    std::vector<std::string> replaced;
    for (const auto& item : selection.torchs_own()) {
        if (!is_installed(item, build, situation)) replaced.push_back(item.package);
    }
    const std::vector<Argument> names{{"framework", build.package->product},
                                      {"version", build.version.text()},
                                      {"cuda", (selection.torch() != nullptr ? cuda : cuda.first(1)).text()},
                                      {"python", new_python.value_or(Version{}).text()},
                                      {"packages", join(replaced, ", ")}};
    if (selection.torch() == nullptr) return msg("install {framework} {version} for CUDA {cuda}", names);
    if (new_python)
        return msg("make a new environment with Python {python} and PyTorch {version} for CUDA {cuda}", names);
    Words followers;
    for (const auto& item : selection.items) {
        if (item.build != nullptr && !item.requirement.empty())
            followers.push_back(item.build->package->product + " " + item.install.version);
    }
    if (!followers.empty() && !includes(replaced, "torch"))
        return msg("install {packages}, for this PyTorch", {{"packages", join(followers, ", ")}});
    if (!followers.empty())
        return msg("install PyTorch {version} for CUDA {cuda}, with {packages}",
                   {{"version", build.version.text()}, {"cuda", cuda.text()}, {"packages", join(followers, ", ")}});
    if (replaced.empty()) return msg("put back the libraries that this PyTorch was made with");
    if (replaced.front() != "torch") return msg("install the {packages} made for this PyTorch", names);
    const bool same_version =
        situation.torch != nullptr && situation.torch->version.value_or().text() == build.version.text();
    return same_version ? msg("switch to the CUDA {cuda} build of the same PyTorch", names)
                        : msg("install PyTorch {version} for CUDA {cuda}", names);
}

Message remark_on(const Build& build, const Build* torch) {
    const auto& package = *build.package;
    const Version cuda = build.cuda.value_or((torch != nullptr ? torch : &build)->cuda.value_or(Version{}));
    const std::vector<Argument> names{{"package", package.product},
                                      {"cuda", cuda.up_to(cuda >= Version{12} ? 1 : 2).text()},
                                      {"cudnn", build.cudnn.value_or(Version{}).text()}};
    if (build.from_source && !build.cuda)
        return msg(
            "{package} is compiled as it installs, which needs nvcc of CUDA {cuda}. \"cuwhy check --build\" tells "
            "whether it can.",
            names);
    if (build.from_source)
        return msg(
            "{package} needs nvcc of CUDA {cuda} to install. Where its makers have no ready file, it compiles for an "
            "hour or more. \"cuwhy check --build\" tells whether it can.",
            names);
    if (torch != nullptr && !package.remark_beside_torch.empty()) return {package.remark_beside_torch, {}};
    if (build.needs_torch() || !build.extra.empty() || !build.cuda || build.brings_libraries)
        return {package.remark, {}};
    if (!build.on_pypi)
        return msg(
            "{package} takes its libraries from a CUDA {cuda} Toolkit. A plain \"pip install\" would build it for the "
            "CPU only.",
            names);
    return build.cudnn ? msg("{package} brings no libraries: it needs CUDA {cuda} and cuDNN {cudnn}. After "
                             "the install, cuwhy tells how to get them.",
                             names)
                       : msg("{package} takes its libraries from a CUDA {cuda} Toolkit.", names);
}

Fix fix_for(const Change& change, const MachineLimits& limits, const Situation& situation,
            const Preferences& preferences) {
    if (change.visible_devices) return devices_fix(*change.visible_devices);
    if (!change.selection) {
        // The installed build is kept in mind unless no driver runs both it and the GPU.
        auto range = limits.driver_range(situation.build.cuda);
        if (range.empty()) range = limits.driver_range(std::nullopt);
        // Then the need came from PTX or packed code, and no floor in the catalog shows it.
        const bool within_already = situation.driver.version &&
                                    situation.driver_branch <= range.last_branch.value_or(limits.newest_branch()) &&
                                    !situation.driver.version->surely_below(range.least.value_or(Version{}));
        if (within_already && (situation.facts.driver.supposed || situation.driver_works()))
            range.least = Version{limits.newest_branch()};
        return driver_fix(range, situation);
    }

    const Build& build = change.selection->lead();
    Fix fix = install_fix(*change.selection, change.new_python, situation, preferences);
    fix.summary = summary_of(*change.selection, change.new_python, situation);
    if (!build.package->is_torch()) {
        fix.remarks.push_back(remark_on(build, nullptr));
        if (situation.framework != nullptr && situation.framework->installer == Installer::conda)
            fix.remarks.push_back(msg("conda installed the present one. Remove that with conda first."));
        return fix;
    }
    const auto range = describe(limits.driver_range(build.cuda));
    if (change.driver_branch) {
        fix.remarks.insert(
            fix.remarks.begin(),
            msg("First an administrator must install another NVIDIA driver: {range}.", {{"range", range}}));
    } else if (limits.driver_is_assumed()) {
        fix.remarks.push_back(needs_driver(limits.driver_range(build.cuda)));
    }
    if (limits.gpus().empty() && !situation.has_torch_of(build)) {
        const auto cubins = target_names(build.targets, Target::Kind::cubin);
        fix.remarks.push_back(
            msg("Your GPU is not known here. This build serves {oldest} to {newest}. To be sure, run \"cuwhy pick "
                "torch\" on that machine.",
                {{"oldest", cubins.front()}, {"newest", cubins.back()}}));
        if (build.cuda >= Version{12, 6}) fix.remarks.push_back(builds_for_the_ends());
    }
    return fix;
}

}  // namespace cuwhy::remedy
