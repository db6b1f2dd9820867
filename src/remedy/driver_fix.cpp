#include "remedy/driver_fix.h"

#include "base/text.h"
#include "diagnose/commands.h"
#include "diagnose/driver_steps.h"
#include "diagnose/evaluator.h"
#include "diagnose/evidence.h"
#include "remedy/installers.h"
#include "resolve/driver_choice.h"

namespace cuwhy::remedy {
namespace {

using diagnose::DriverWanted;
using resolve::DriverChoice;

bool is_within(const catalog::DriverRange& range, int branch) {
    return !Version{branch}.surely_below(range.least.value_or(Version{})) &&
           branch <= range.last_branch.value_or(branch);
}

Message screen_warning() {
    return msg(
        "This needs an administrator. A failed driver install can leave the screen blank, so save your work first. "
        "The CUDA Toolkit is not needed.");
}

Fix steps_in(std::string_view file, const Situation& situation, const DriverWanted& wanted = {}) {
    // A supposed driver is another machine's, whose distribution is not known.
    const Facts& facts = situation.facts;
    auto values =
        diagnose::driver_step_values(facts.driver.supposed ? System{} : facts.system, facts.driver.kernel, wanted);
    return diagnose::shared_fix(file, situation, std::move(values)).value_or(Fix{.summary = wanted.summary});
}

bool is_of_the_wrong_kind(const DriverChoice& choice, const Situation& situation) {
    const auto is_open = situation.has_open_module();
    return (choice.needs_open_module && is_open.is(false)) || (choice.needs_proprietary_module && is_open.is(true));
}

/// For a driver that is installed, and the right one, but not loaded.
std::optional<Fix> loading_fix(const DriverChoice& choice, const Situation& situation) {
    const Facts& facts = situation.facts;
    const KernelState& kernel = facts.driver.kernel;
    const auto& branch = situation.driver_branch;
    if (!facts.driver.kernel_module.is_absent() || (branch && !is_within(choice.range, *branch)) ||
        is_of_the_wrong_kind(choice, situation))
        return std::nullopt;
    // Libraries come with many a package, and are no sign of a module.
    if (!kernel.module_files && (!branch || (kernel.module_files.is_absent() && !facts.driver.version)))
        return std::nullopt;
    if (kernel.is_uninstalled)
        return Fix{.summary = msg("restart the machine: an update has removed the kernel that is running")};
    const auto files = kernel.module_files.value_or();
    if (!kernel.module_files.is_unknown() && !kernel.release.empty() &&
        std::ranges::find(files, kernel.release, &ModuleFile::kernel) == files.end())
        return steps_in("driver-module", situation, {.branch = choice.range.last_branch});
    if (!kernel.blacklisted_in.empty()) return diagnose::shared_fix("switch-gpu-on", situation);
    // With nouveau off and the module still refused, there would be no picture at all.
    if (kernel.secure_boot.is(true)) return steps_in("driver-key", situation);
    if (choice.lead != nullptr && choice.lead->kernel_driver == "nouveau") {
        auto fix = steps_in("nouveau-off", situation);
        if (choice.needs_open_module || choice.needs_proprietary_module)
            fix.remarks.insert(fix.remarks.begin(),
                               msg("Go on only if \"modinfo -F license nvidia\" says \"{licence}\". If it does not, "
                                   "the installed driver is of the wrong kind for this GPU.",
                                   {{"licence", choice.needs_open_module ? "Dual MIT/GPL" : "NVIDIA"}}));
        fix.remarks.push_back(screen_warning());
        return fix;
    }
    return Fix{.summary = msg("load the driver, which is installed already"),
               .commands = {diagnose::as_root({"modprobe", "nvidia"})},
               .remarks = {msg(
                   "\"Key was rejected\" means that Secure Boot blocks it. \"Not found\" means that it was not built "
                   "for this kernel: install the driver's package again. After either repair, restart the machine.")}};
}

void remove_present_driver(Fix& fix, const Situation& situation) {
    const Driver& driver = situation.facts.driver;
    if (driver.supposed || (!situation.driver_version && !driver.kernel.module_files)) return;
    const bool has_steps = !fix.commands.empty();
    Message remark = msg("Remove the present driver first, and do not restart in between.");
    if (driver.kernel.has_own_uninstaller) {
        remark =
            msg("Remove the present driver first, with \"sudo nvidia-uninstall\": it came from a .run file, which no "
                "package replaces. Do not restart in between.");
    } else if (has_steps && !situation.facts.system.distribution.is("fedora")) {
        remark = msg(
            "Agree when it offers to remove the present driver. If it reports a conflict, remove that driver first.");
    }
    fix.remarks.insert(fix.remarks.begin(), std::move(remark));
}

DriverWanted wanted_for(const DriverChoice& choice, const Situation& situation) {
    return {.least = choice.range.least.value_or(Version{})[0],
            .branch = choice.range.last_branch,
            .needs_open_module = choice.needs_open_module,
            .needs_proprietary_module = choice.needs_proprietary_module && !choice.needs_open_module,
            .present = situation.driver_branch,
            .leaves_a_gpu_out = !choice.left_out.empty(),
            .has_a_gpu = choice.lead != nullptr};
}

Fix linux_install(const DriverWanted& wanted, const Situation& situation) {
    const Facts& facts = situation.facts;
    auto fix = steps_in("driver-install", situation, wanted);
    // The packages turn nouveau off, so a module that Secure Boot refuses would leave no driver at all.
    if (facts.driver.kernel.secure_boot.is(true) && !fix.commands.empty())
        append(fix.commands, steps_in("driver-key", situation, {.follows_install = true}).commands);
    remove_present_driver(fix, situation);
    if (facts.driver.kernel.secure_boot.is(true))
        fix.remarks.push_back(
            msg("Secure Boot is on, so the driver's key must be enrolled before the restart, or the driver will not "
                "load. Choose a password when you are asked for one. On the blue screen at the next start, choose "
                "\"Enroll MOK\" and type it. That screen cannot be seen over SSH."));
    if (wanted.needs_open_module) fix.remarks.push_back(msg("This GPU needs the \"open\" kind of the driver."));
    if (wanted.needs_proprietary_module)
        fix.remarks.push_back(msg("The \"open\" kind of the driver cannot run this GPU."));
    fix.remarks.push_back(screen_warning());
    return fix;
}

Fix linux_driver_fix(const DriverChoice& choice, const Situation& situation, Message summary) {
    const Facts& facts = situation.facts;
    const catalog::DriverRange& range = choice.range;
    const bool branch_fits = situation.driver_branch && is_within(range, *situation.driver_branch);
    if (branch_fits && facts.driver.kernel_module && facts.driver.libcuda.outcome == DriverCall::Outcome::no_library)
        return steps_in("driver-library", situation, {.present = situation.driver_branch});

    auto wanted = wanted_for(choice, situation);
    wanted.summary = std::move(summary);
    if ((branch_fits || !situation.driver_branch) && is_of_the_wrong_kind(choice, situation)) {
        if (wanted.needs_open_module) wanted.branch = situation.driver_branch;
        wanted.summary =
            wanted.needs_open_module
                ? msg("install the open kind of the driver, then restart the machine")
                : msg("install the proprietary kind of the driver (branch {last}), then restart the machine",
                      {{"last", range.last_branch.value_or(0)}});
    }
    return linux_install(wanted, situation);
}

/// Where the driver is that of Windows, or of a container's host. `names` has {range}.
std::optional<Fix> install_outside(const std::vector<Argument>& names, const Situation& situation) {
    const Facts& facts = situation.facts;
    if (situation.has_windows_driver()) {
        Fix fix{.summary = msg("install an NVIDIA driver in Windows ({range})", names),
                .remarks = {msg("Get it from https://www.nvidia.com/drivers. This needs an administrator.")}};
        if (facts.system.os.is(Os::wsl))
            fix.remarks.push_back(msg(
                "Then run \"wsl --shutdown\" in Windows. It must be WSL 2. Never install a Linux driver inside WSL."));
        return fix;
    }
    if (facts.system.container) {
        return Fix{.summary = msg("install an NVIDIA driver ({range}) on the host, outside this container", names),
                   .remarks = {msg("This needs an administrator. Then start the container with --gpus all. Install no "
                                   "driver inside it.")}};
    }
    return std::nullopt;
}

Fix fix_in_its_place(const DriverChoice& choice, const Situation& situation) {
    const Facts& facts = situation.facts;
    const catalog::DriverRange& range = choice.range;
    // For a new install, only the best end of the range is of interest.
    auto best = choice.lead == nullptr ? msg("the newest that has your GPU") : msg("the newest");
    if (range.least) best = msg("{newest}; at least {least}", {{"newest", best}, {"least", range.least->text()}});
    if (range.last_branch) best = msg("branch {last}, the last for this GPU", {{"last", *range.last_branch}});
    const std::vector<Argument> names{{"range", best}};
    if (auto fix = install_outside(names, situation)) return *fix;
    if (facts.system.jetson)
        return {.summary = msg("update JetPack, which has the Jetson's driver"),
                .remarks = {msg("Drivers for desktop GPUs do not work on a Jetson, and can stop it from starting.")}};
    if (facts.gpus && choice.lead == nullptr)
        return {.summary = msg("use the GPU inside its virtual machine, or take it back from vfio-pci"),
                .remarks = {msg(
                    "To take it back, stop that virtual machine, remove the vfio-pci lines from /etc/modprobe.d and "
                    "from the kernel's command line, build the initramfs again, and restart. Then run cuwhy again.")}};
    if (auto fix = loading_fix(choice, situation)) return *fix;
    return linux_driver_fix(choice, situation,
                            msg("install an NVIDIA driver ({range}), then restart the machine", names));
}

void tell_of_left_out(Fix& fix, const DriverChoice& choice) {
    for (const Gpu* gpu : choice.left_out) {
        fix.remarks.insert(fix.remarks.begin(),
                           msg("Your {gpu} loses its driver, as none suits both it and your {other}. If a screen is "
                               "plugged into it, move the cable to the {other} before the restart.",
                               {{"gpu", diagnose::gpu_name(*gpu)}, {"other", diagnose::gpu_name(*choice.lead)}}));
    }
}

Message branch_and_kind(int branch, const DriverWanted& wanted, const Situation& situation) {
    const std::vector<Argument> names{{"branch", branch}};
    if (situation.has_windows_driver()) return msg("branch {branch}", names);
    if (wanted.needs_open_module) return msg("branch {branch}, with the open kernel module", names);
    return wanted.needs_proprietary_module ? msg("branch {branch}, with the proprietary kernel module", names)
                                           : msg("branch {branch}, with either kind of kernel module", names);
}

/// What the distribution's steps install: the newest for the GPUs, unless they name another.
int branch_installed_by_steps(const DriverWanted& wanted, int newest, const Situation& situation) {
    const Facts& facts = situation.facts;
    if (steps_in("driver-install", situation, wanted).commands.empty()) return newest;
    const auto named = diagnose::shared_value("driver-install", "installs", situation,
                                              diagnose::driver_step_values(facts.system, facts.driver.kernel, wanted));
    return to_int(named).value_or(newest);
}

}  // namespace

Message describe(const catalog::DriverRange& range) {
    const std::vector<Argument> ends{{"least", range.least.value_or(Version{}).text()},
                                     {"last", range.last_branch.value_or(0)}};
    if (range.unknown_cuda) return msg("one for CUDA {cuda}", {{"cuda", range.unknown_cuda->text()}});
    if (!range.last_branch) return range.least ? msg("{least} or newer", ends) : msg("the newest");
    return range.least ? msg("from {least} to branch {last}", ends) : msg("up to branch {last}", ends);
}

Message needs_driver(const catalog::DriverRange& range) {
    return msg("It needs an NVIDIA driver: {range}.", {{"range", describe(range)}});
}

Fix driver_fix(const catalog::DriverRange& range, const Situation& situation) {
    // `range` is for the GPUs that the program sees, but the driver is every GPU's.
    auto choice = DriverChoice::of(situation);
    auto least = range.least;
    if (situation.driver_branch && situation.kernel_told("gpu-not-in-driver").first != nullptr)
        least = std::max(least, std::optional(Version{*situation.driver_branch + 1}));
    if (!catalog::DriverRange{least, choice.range.last_branch}.empty())
        choice.range.least = std::max(choice.range.least, least);

    Fix fix = fix_in_its_place(choice, situation);
    tell_of_left_out(fix, choice);
    return fix;
}

DriverSteps driver_steps(const DriverChoice& choice, const Situation& situation, std::optional<int> exactly) {
    const int newest = choice.range.last_branch.value_or(situation.catalog.driver_branches.back().number);
    auto wanted = wanted_for(choice, situation);
    wanted.newest = newest;
    if (exactly) wanted.branch = exactly;
    const bool is_outside = situation.has_windows_driver() || situation.facts.system.container;
    const int offered = is_outside ? newest : branch_installed_by_steps(wanted, newest, situation);
    const int branch = exactly.value_or(offered);
    // Commands that would install another branch give way to the distribution's page.
    wanted.has_a_gpu = branch == offered;
    const std::vector<Argument> names{{"range", branch_and_kind(branch, wanted, situation)}};
    wanted.summary = msg("install an NVIDIA driver ({range}), then restart the machine", names);
    auto outside = install_outside(names, situation);
    Fix fix = outside ? std::move(*outside) : linux_install(wanted, situation);
    tell_of_left_out(fix, choice);
    return {std::move(fix), branch};
}

}  // namespace cuwhy::remedy
