#include "remedy/framework_fix.h"

#include "base/text.h"
#include "diagnose/build_findings.h"
#include "diagnose/context.h"

namespace cuwhy::remedy {
namespace {

using catalog::FrameworkBuild;

/// pip would take the newest cuDNN, which may have dropped an old GPU. Nothing where the newest will do.
std::optional<Version> last_cudnn_for(const FrameworkBuild& build, const Situation& situation) {
    const Gpu* gpu = diagnose::known_gpu(situation);
    if (gpu == nullptr || !build.cudnn) return std::nullopt;
    std::optional<Version> last;
    for (const auto& line : situation.catalog.cudnn_lines) {
        if (line.cuda_major != build.cuda[0] || line.first[0] != (*build.cudnn)[0]) continue;
        if (line.floor > *gpu->capability) return last.value_or(line.first);
        last = line.last;
    }
    return std::nullopt;
}

std::string requirement(const Replacement& replacement) {
    const FrameworkBuild& build = *replacement.build;
    const auto extra = build.extra.empty() ? "" : "[" + build.extra + "]";
    return build.package + extra + "==" + replacement.version.text() + (replacement.version.size() < 3 ? ".*" : "");
}

}  // namespace

std::vector<Change> replacements(const Situation& situation) {
    const Package& package = *situation.framework;
    const auto python = situation.facts.python_version();
    std::vector<Change> changes;
    if (situation.platform() != "linux-x86_64" || !python || situation.facts.python->free_threaded) return changes;
    for (const auto& build : situation.catalog.framework_builds) {
        // Without its extra, a build would need a toolkit of its own too. CuPy always has.
        const bool is_whole = !build.extra.empty() || build.framework == Framework::cupy;
        if (build.framework != package.framework || !is_whole || !includes(build.pythons, python->series())) continue;
        const auto last_cudnn = last_cudnn_for(build, situation);
        if (last_cudnn && last_cudnn->series() < build.cudnn) continue;
        const bool is_same = package.version && build.has(*package.version) && !package.version->is_prerelease();
        changes.push_back({.replacement = Replacement{&build, package.name,
                                                      is_same ? *package.version : build.last.up_to(3), last_cudnn}});
    }
    // Wheels for two CUDA releases overwrite each other, so the one that is here already is kept if it can be.
    const Package* torch = situation.facts.package("torch");
    const int cuda_here = (torch != nullptr && torch->cuda ? torch->cuda : package.cuda).value_or({12})[0];
    std::ranges::stable_sort(changes, std::greater{}, [&](const Change& change) {
        const Replacement& one = *change.replacement;
        return std::tuple(one.version == package.version.value(),
                          one.build->targets_confirmed || one.build->framework == Framework::onnxruntime, one.version,
                          one.build->cuda[0] == cuda_here);
    });
    return changes;
}

Command installer_command(const Situation& situation, const Preferences& preferences,
                          std::vector<std::string> arguments) {
    const Python python = situation.facts.python.value_or();
    if (preferences.installer == Installer::uv || (!python.has_pip && preferences.installer != Installer::pip)) {
        arguments.insert(arguments.begin() + 1, {"--python", python.executable});
        arguments.insert(arguments.begin(), {"uv", "pip"});
        return Command::of(std::move(arguments));
    }
    if (arguments.front() == "uninstall") arguments.insert(arguments.begin() + 1, "--yes");
    arguments.insert(arguments.begin(), {python.executable, "-m", "pip"});
    return Command::of(std::move(arguments));
}

Message what_an_install_changes(const Situation& situation) {
    const Python python = situation.facts.python.value_or();
    if (python.project)
        return msg("Make the same change in the project in {folder}, or its tool will undo it.",
                   {{"folder", python.project->folder}});
    if (python.externally_managed)
        return msg("The system does not let pip change this Python. Make a venv first, and use its python.");
    return msg("This is a large download, and changes only {folder}.", {{"folder", python.prefix}});
}

Fix replacement_fix(const Replacement& replacement, const Situation& situation, const Preferences& preferences) {
    const Package& old = *situation.framework;
    const FrameworkBuild& build = *replacement.build;
    const auto major = build.cuda.first(1).text();
    Fix fix{
        .summary = msg("install {framework} {version} for CUDA {cuda}",
                       {diagnose::framework_name(situation), {"version", replacement.version.text()}, {"cuda", major}}),
        .install = {{build.package, replacement.version.text(), build.extra}},
        .remarks = {what_an_install_changes(situation)}};
    // Each of these shares its files with the new one, so it must go first.
    std::vector<std::string> removals{"uninstall"};
    if (!old.overwritten_by.empty()) removals.push_back(old.overwritten_by);
    if (old.name != build.package || !old.overwritten_by.empty()) removals.push_back(old.name);
    for (const auto& other : *situation.facts.packages) {
        if (build.framework == Framework::jax && other.name.starts_with("jax-cuda") &&
            !other.name.starts_with("jax-cuda" + major))
            removals.push_back(other.name);
    }
    if (removals.size() > 1) fix.commands.push_back(installer_command(situation, preferences, removals));
    fix.commands.push_back(installer_command(situation, preferences, {"install", requirement(replacement)}));
    if (replacement.last_cudnn) {
        const Version& last = *replacement.last_cudnn;
        fix.commands.back().words.push_back("nvidia-cudnn-cu" + major + "<" + Version{last[0], last[1] + 1}.text());
    }
    if (build.extra.empty())
        fix.remarks.push_back(msg("It takes its libraries from a CUDA {cuda} Toolkit.", {{"cuda", major}}));
    if (build.framework == Framework::onnxruntime)
        fix.remarks.push_back(msg("In the program, call onnxruntime.preload_dlls() first."));
    if (old.installer == Installer::conda)
        fix.remarks.push_back(msg("conda installed the present one. Remove that with conda first."));
    return fix;
}

Fix no_replacement(const Situation& situation) {
    const Gpu* gpu = diagnose::known_gpu(situation);
    if (situation.views(Framework::program)) {
        Fix fix{.summary = msg("use a build of this program that fits the GPU and the driver, or compile it here")};
        if (gpu != nullptr)
            fix.remarks = {
                msg("With CMake, add -DCMAKE_CUDA_ARCHITECTURES={number}.", {{"number", gpu->capability->number}})};
        if (situation.driver.cuda)
            fix.remarks.push_back(
                msg("Use CUDA {cuda} or older, for this driver.", {{"cuda", situation.driver.cuda->text()}}));
        return fix;
    }
    return {.summary = msg("use another Python or another GPU, or build {framework} from source",
                           {diagnose::framework_name(situation)}),
            .remarks = {msg("The catalog of {date} has no release with its own CUDA libraries that fits this GPU, this "
                            "driver and this Python.",
                            {{"date", catalog::Catalog::date()}})}};
}

}  // namespace cuwhy::remedy
