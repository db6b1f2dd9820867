#include "remedy/driver_fix.h"

#include "base/text.h"
#include "remedy/installers.h"

namespace cuwhy::remedy {
namespace {

bool needs_open_module(const Situation& situation) {
    return std::ranges::any_of(situation.gpus, [&](const resolve::JudgedGpu& judged) {
        const auto* architecture = situation.catalog.architecture(judged.gpu.capability.value_or());
        return architecture != nullptr && architecture->needs_open_module;
    });
}

/// Its libraries are there, and are recent enough: it only has to be loaded.
bool is_installed_but_idle(const catalog::DriverRange& range, const Situation& situation) {
    const Driver& driver = situation.facts.driver;
    if (!driver.kernel_module.is_absent() || !driver.cuda || !situation.driver_branch) return false;
    const int branch = *situation.driver_branch;
    return !Version{branch}.surely_below(range.least.value_or(Version{})) &&
           branch <= range.last_branch.value_or(branch);
}

}  // namespace

Message describe(const catalog::DriverRange& range) {
    const std::vector<Argument> ends{{"least", range.least.value_or(Version{}).text()},
                                     {"last", range.last_branch.value_or(0)}};
    if (!range.last_branch) return range.least ? msg("{least} or newer", ends) : msg("the newest");
    return range.least ? msg("from {least} to branch {last}", ends) : msg("up to branch {last}", ends);
}

Fix driver_fix(const catalog::DriverRange& range, const Situation& situation) {
    const Facts& facts = situation.facts;
    // For a new install, only the best end of the range is of interest.
    auto best = range.least ? msg("the newest; at least {least}", {{"least", range.least->text()}}) : msg("the newest");
    if (range.last_branch) best = msg("branch {last}, the last for this GPU", {{"last", *range.last_branch}});
    const std::vector<Argument> names{{"range", best}};
    if (situation.has_windows_driver()) {
        Fix fix{.summary = msg("install an NVIDIA driver in Windows ({range})", names),
                .remarks = {msg("Get it from https://www.nvidia.com/drivers. This needs an administrator.")}};
        if (facts.system.os.is(Os::wsl))
            fix.remarks.push_back(msg(
                "Then run \"wsl --shutdown\" in Windows. It must be WSL 2. Never install a Linux driver inside WSL."));
        return fix;
    }
    if (facts.system.container) {
        return {.summary = msg("install an NVIDIA driver ({range}) on the host, outside this container", names),
                .remarks = {msg("This needs an administrator. Then start the container with --gpus all. Install no "
                                "driver inside it.")}};
    }
    if (is_installed_but_idle(range, situation)) {
        return {.summary = msg("load the driver, which is installed already"),
                .commands = {run({"sudo", "modprobe", "nvidia"})},
                .remarks = {msg(
                    "\"Key was rejected\" means that Secure Boot blocks it. \"Not found\" means that it was not built "
                    "for this kernel: install the driver's package again. After either repair, restart the machine.")}};
    }

    Fix fix{.summary = msg("install an NVIDIA driver ({range}), then restart the machine", names)};
    if (facts.system.distribution.is("ubuntu") && !facts.driver.supposed) {
        fix.commands.push_back(run({"sudo", "ubuntu-drivers", "install"}));
        fix.remarks.push_back(msg("First run \"ubuntu-drivers devices\" to see which version that will take."));
    } else {
        fix.remarks.push_back(
            msg("Take it from your distribution's packages: "
                "https://docs.nvidia.com/datacenter/tesla/driver-installation-guide/"));
    }
    if (needs_open_module(situation)) fix.remarks.push_back(msg("This GPU needs the \"open\" kind of the driver."));
    fix.remarks.push_back(
        msg("This needs an administrator. A failed driver install can leave the screen blank, so save your work first. "
            "The CUDA Toolkit is not needed."));
    return fix;
}

}  // namespace cuwhy::remedy
