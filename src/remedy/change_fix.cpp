#include "remedy/change_fix.h"

#include "base/text.h"
#include "diagnose/commands.h"
#include "remedy/driver_fix.h"
#include "remedy/framework_fix.h"
#include "remedy/install_fix.h"
#include "remedy/wheels.h"

namespace cuwhy::remedy {
namespace {

using catalog::TorchBuild;

Message order_summary(const Change& change, const Order& order, const Situation& situation) {
    const TorchBuild& build = *order.build;
    std::vector<std::string> replaced;
    for (const auto& item : order.packages) {
        if (!is_installed(item, order, situation)) replaced.push_back(item.package);
    }
    const std::vector<Argument> names{{"version", build.version.text()},
                                      {"cuda", build.cuda.value_or(Version{}).text()},
                                      {"python", change.new_python.value_or(Version{}).text()},
                                      {"packages", join(replaced, ", ")}};
    if (change.new_python)
        return msg("make a new environment with Python {python} and PyTorch {version} for CUDA {cuda}", names);
    if (replaced.empty()) return msg("put back the libraries that this PyTorch was made with");
    if (replaced.front() != "torch") return msg("install the {packages} made for this PyTorch", names);
    const bool same_version =
        situation.torch != nullptr && situation.torch->version.value_or().text() == build.version.text();
    return same_version ? msg("switch to the CUDA {cuda} build of the same PyTorch", names)
                        : msg("install PyTorch {version} for CUDA {cuda}", names);
}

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

Fix fix_for(const Change& change, const Needs& needs, const Situation& situation, const Preferences& preferences) {
    if (change.visible_devices) return devices_fix(*change.visible_devices);
    if (change.replacement) return replacement_fix(*change.replacement, situation, preferences);
    if (!change.order) {
        // The installed build is kept in mind unless no driver runs both it and the GPU.
        auto range = needs.driver_range(situation.build.cuda);
        if (range.empty()) range = needs.driver_range(std::nullopt);
        // Then the need came from PTX or packed code, and no floor in the catalog shows it.
        const bool within_already = situation.driver.version &&
                                    situation.driver_branch <= range.last_branch.value_or(needs.newest_branch()) &&
                                    !situation.driver.version->surely_below(range.least.value_or(Version{}));
        if (within_already && (situation.facts.driver.supposed || situation.driver_works()))
            range.least = Version{needs.newest_branch()};
        return driver_fix(range, situation);
    }

    const Order& order = *change.order;
    Fix fix = install_fix(order, change.new_python, situation, preferences);
    fix.summary = order_summary(change, order, situation);
    const auto range = describe(needs.driver_range(order.build->cuda));
    if (change.driver_branch) {
        fix.remarks.insert(
            fix.remarks.begin(),
            msg("First an administrator must install another NVIDIA driver: {range}.", {{"range", range}}));
    } else if (needs.driver_is_assumed()) {
        fix.remarks.push_back(needs_driver(needs.driver_range(order.build->cuda)));
    }
    if (needs.gpus().empty() && order.build != situation.torch_row) {
        const auto cubins = target_names(order.build->targets, Target::Kind::cubin);
        fix.remarks.push_back(
            msg("Your GPU is not known here. This build serves {oldest} to {newest}. To be sure, run \"cuwhy pick "
                "torch\" on that machine.",
                {{"oldest", cubins.front()}, {"newest", cubins.back()}}));
    }
    return fix;
}

}  // namespace cuwhy::remedy
