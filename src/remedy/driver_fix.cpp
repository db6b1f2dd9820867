#include "remedy/driver_fix.h"

#include "base/text.h"
#include "diagnose/commands.h"
#include "remedy/distributions.h"
#include "remedy/installers.h"

namespace cuwhy::remedy {
namespace {

using Kind = DriverWanted::Kind;

bool any_gpu(const Situation& situation, bool catalog::Architecture::* needs) {
    return std::ranges::any_of(situation.facts.gpus.value_or(), [&](const Gpu& gpu) {
        const auto* architecture = situation.catalog.architecture(gpu.capability.value_or());
        return architecture != nullptr && architecture->*needs;
    });
}

bool is_within(const catalog::DriverRange& range, int branch) {
    return !Version{branch}.surely_below(range.least.value_or(Version{})) &&
           branch <= range.last_branch.value_or(branch);
}

Message screen_warning() {
    return msg(
        "This needs an administrator. A failed driver install can leave the screen blank, so save your work first. "
        "The CUDA Toolkit is not needed.");
}

Fix titled(Message summary, Fix fix, Message last_remark = {}) {
    fix.summary = std::move(summary);
    if (!last_remark.empty()) fix.remarks.push_back(std::move(last_remark));
    return fix;
}

/// For a driver that is installed, and recent enough, but not loaded.
std::optional<Fix> loading_fix(const catalog::DriverRange& range, const Situation& situation) {
    const Facts& facts = situation.facts;
    const KernelState& kernel = facts.driver.kernel;
    const auto& branch = situation.driver_branch;
    if (!facts.driver.kernel_module.is_absent() || (branch && !is_within(range, *branch))) return std::nullopt;
    if (!kernel.module_files && !branch) return std::nullopt;
    if (kernel.is_uninstalled)
        return Fix{.summary = msg("restart the machine: an update has removed the kernel that is running")};
    const auto files = kernel.module_files.value_or();
    if (!kernel.module_files.is_unknown() && !kernel.release.empty() &&
        std::ranges::find(files, kernel.release, &ModuleFile::kernel) == files.end())
        return titled(msg("build the driver for the running kernel, then restart the machine"),
                      build_module(facts.system, kernel.release));
    if (kernel.blacklisted_in == "/lib/modprobe.d/blacklist-nvidia.conf" && facts.system.distribution.is("ubuntu"))
        return Fix{.summary = msg("switch the NVIDIA GPU back on, then restart the machine"),
                   .commands = {diagnose::as_root({"prime-select", "on-demand"})}};
    if (!kernel.blacklisted_in.empty())
        return Fix{.summary = msg("remove the lines about nvidia from {file}, then restart the machine",
                                  {{"file", kernel.blacklisted_in}})};
    // With nouveau off and the module still refused, there would be no picture at all.
    if (kernel.secure_boot.is(true))
        return titled(msg("let Secure Boot accept the driver, then restart the machine"), enrol_key(facts.system));
    if (facts.gpus && facts.gpus->front().kernel_driver == "nouveau")
        return titled(msg("turn nouveau off, so that the installed driver gets the GPU, then restart the machine"),
                      turn_off_nouveau(facts.system), screen_warning());
    return Fix{.summary = msg("load the driver, which is installed already"),
               .commands = {diagnose::as_root({"modprobe", "nvidia"})},
               .remarks = {msg(
                   "\"Key was rejected\" means that Secure Boot blocks it. \"Not found\" means that it was not built "
                   "for this kernel: install the driver's package again. After either repair, restart the machine.")}};
}

Fix linux_driver_fix(const catalog::DriverRange& range, const Situation& situation, Message summary) {
    const Facts& facts = situation.facts;
    const bool branch_fits = situation.driver_branch && is_within(range, *situation.driver_branch);
    if (branch_fits && facts.driver.kernel_module && facts.driver.libcuda.outcome == DriverCall::Outcome::no_library)
        return titled(msg("install the driver's CUDA library"),
                      install_libcuda(facts.system, *situation.driver_branch));

    DriverWanted wanted{.least = range.least.value_or(Version{})[0], .branch = range.last_branch};
    if (any_gpu(situation, &catalog::Architecture::needs_proprietary_module)) wanted.kind = Kind::proprietary;
    if (any_gpu(situation, &catalog::Architecture::needs_open_module)) wanted.kind = Kind::open;
    if (branch_fits && wanted.kind != Kind::either &&
        facts.driver.kernel.is_open_module.is(wanted.kind != Kind::open)) {
        if (wanted.kind == Kind::open) wanted.branch = situation.driver_branch;
        summary = wanted.kind == Kind::open
                      ? msg("install the open kind of the driver, then restart the machine")
                      : msg("install the proprietary kind of the driver, then restart the machine");
    }
    // A supposed driver is another machine's, whose distribution is not known.
    auto fix = install_driver(facts.driver.supposed ? System{} : facts.system, wanted);
    if (wanted.kind == Kind::open) fix.remarks.push_back(msg("This GPU needs the \"open\" kind of the driver."));
    if (wanted.kind == Kind::proprietary)
        fix.remarks.push_back(msg("The \"open\" kind of the driver cannot run this GPU."));
    return titled(std::move(summary), std::move(fix), screen_warning());
}

}  // namespace

Message describe(const catalog::DriverRange& range) {
    const std::vector<Argument> ends{{"least", range.least.value_or(Version{}).text()},
                                     {"last", range.last_branch.value_or(0)}};
    if (!range.last_branch) return range.least ? msg("{least} or newer", ends) : msg("the newest");
    return range.least ? msg("from {least} to branch {last}", ends) : msg("up to branch {last}", ends);
}

Message needs_driver(const catalog::DriverRange& range) {
    return msg("It needs an NVIDIA driver: {range}.", {{"range", describe(range)}});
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
    if (facts.system.jetson)
        return {.summary = msg("update JetPack, which has the Jetson's driver"),
                .remarks = {msg("Drivers for desktop GPUs do not work on a Jetson, and can stop it from starting.")}};
    if (auto fix = loading_fix(range, situation)) return *fix;
    return linux_driver_fix(range, situation,
                            msg("install an NVIDIA driver ({range}), then restart the machine", names));
}

}  // namespace cuwhy::remedy
