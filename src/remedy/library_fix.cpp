#include "remedy/library_fix.h"

#include "base/path.h"
#include "base/text.h"
#include "catalog/library_names.h"
#include "catalog/library_wheels.h"
#include "diagnose/evidence.h"
#include "diagnose/library_path.h"
#include "remedy/harm.h"
#include "remedy/install_fix.h"
#include "remedy/named_library_fix.h"

namespace cuwhy::remedy {
namespace {

using loader::Load;
using loader::Repair;

/// With its CUDA and cuDNN, as far as the names of these files tell.
struct Wanted {
    std::optional<Version> cuda;
    std::string cudnn;
    bool only_cudnn = true;
    std::vector<std::string> other_files;
};

Wanted wanted_by(const std::vector<Load>& failures, const Situation& situation) {
    Wanted wanted{.cuda = situation.build.cuda};
    for (const auto& load : failures) {
        const auto library = catalog::identify(path::filename(load.name));
        if (library.part.empty()) add_once(wanted.other_files, path::filename(load.name));
        if (library.part == "cudnn") wanted.cudnn = load.least ? load.least->text() : library.soname;
        wanted.only_cudnn = wanted.only_cudnn && (library.part == "cudnn" || load.need >= Need::part);
        if (!wanted.cuda) wanted.cuda = catalog::cuda_that_has(library, situation.catalog);
    }
    return wanted;
}

Message get_cudnn(const Wanted& wanted) {
    return msg(
        "cuDNN {cudnn} is a separate download, from https://developer.nvidia.com/cudnn-archive. Put its libraries "
        "beside the toolkit's.",
        {{"cudnn", wanted.cudnn}});
}

Fix change_path(const Repair& repair, const Situation& situation) {
    if (!repair.dropped.empty()) return diagnose::take_off_path(situation.facts, repair.dropped);
    if (repair.added.toolkit.empty())
        return diagnose::put_on_path(msg("put this environment's own CUDA libraries on the library path"),
                                     repair.added.folders);
    auto fix = diagnose::put_on_path(
        msg("put the libraries of {folder} on the library path", {{"folder", repair.added.toolkit}}),
        repair.added.folders);
    fix.commands.insert(fix.commands.begin(), {Command::Kind::set, {"CUDA_HOME", repair.added.toolkit}});
    if (diagnose::is_enough(repair)) return fix;
    std::vector<std::string> files;
    for (const auto& load : repair.failures) add_once(files, path::filename(load.name));
    fix.remarks.push_back(msg("That still leaves these missing: {files}.", {{"files", join(files, ", ")}}));
    if (const auto wanted = wanted_by(repair.failures, situation); !wanted.cudnn.empty())
        fix.remarks.push_back(get_cudnn(wanted));
    return fix;
}

/// Wheels that are still listed as installed, but whose files the framework would miss or be misled by.
std::optional<Fix> mend_wheels(const Situation& situation, const Preferences& preferences) {
    const auto is_used = [&](const std::string& file) {
        return std::ranges::any_of(situation.loads, [&](const Load& load) {
            return lower(path::filename(load.name)) == lower(path::filename(file));
        });
    };
    const auto other_cuda = [&](const Package& wheel) {
        const auto& cuda = situation.framework->cuda;
        return cuda && contains(wheel.name, "-cu1") && !wheel.name.ends_with("-cu" + cuda->first(1).text());
    };
    std::vector<std::string> arguments;
    for (const auto& wheel : *situation.facts.packages) {
        if (wheel.version && !other_cuda(wheel) && std::ranges::any_of(wheel.spoiled_files, is_used))
            arguments.push_back(wheel.name + "==" + wheel.recorded_version);
    }
    if (arguments.empty()) return std::nullopt;
    const auto summary =
        msg("install {wheels} again, whose files are gone or changed", {{"wheels", join(arguments, ", ")}});
    const std::string variant(arguments.front().starts_with("torch==") ? after(arguments.front(), "+") : "");
    arguments.insert(arguments.begin(), {"--force-reinstall", "--no-deps"});
    const auto index = preferences.index_of(*situation.catalog.package("torch")) + "/" + variant;
    Fix fix = put_back(arguments, variant.empty() ? "" : index, situation, preferences);
    fix.summary = summary;
    return fix;
}

Fix install_wheels(const Situation& situation, const Preferences& preferences) {
    const Package& framework = *situation.framework;
    Fix fix = put_back({framework.with_libraries}, "", situation, preferences);
    fix.summary =
        msg("install the CUDA libraries that this {framework} was made for", {diagnose::framework_name(situation)});
    const Package* torch = situation.facts.package("torch");
    if (torch != nullptr && torch != &framework && !torch->with_libraries.empty())
        fix.remarks.push_back(
            msg("It can replace libraries that PyTorch uses. A separate environment for each is safer."));
    if (const auto* file = situation.catalog.package(framework.name)) fix.remarks.push_back({file->remark, {}});
    return fix;
}

/// The release of a wheel that an installed package asks for, or else one that has code for the GPUs.
std::string range_for(const catalog::LibraryWheel& wheel, const catalog::CudaLibrary& library, const Version& cuda,
                      const Situation& situation) {
    for (const auto& required : situation.framework->requirements) {
        if (required.package == wheel.name && !required.range.text().empty()) return required.range.text();
    }
    return range_for_the_gpus(wheel, library, cuda, situation);
}

/// Where its libraries will be, once it is installed beside the package.
std::string folder_of(const catalog::LibraryWheel& wheel, const Package& package) {
    const auto own = path::join(path::join(package.folder, "nvidia"), wheel.folder);
    if (!path::is_windows(own)) return path::join(own, "lib");
    return wheel.folder.starts_with("cu1") ? path::join(path::join(own, "bin"), "x86_64") : path::join(own, "bin");
}

bool was_tried(const std::string& folder, const Load& load) {
    return std::ranges::any_of(load.trail, [&](const loader::SearchedPath& tried) {
        return path::is_same(path::normal(tried.path), path::join(folder, path::filename(load.name)));
    });
}

/// The wheels that have what is missing, and the library path for a package that would not look in them. `so_far` is
/// what the wheels that are there can do.
std::optional<Fix> add_wheels(const Repair& so_far, const Situation& situation, const Preferences& preferences) {
    const Package& package = *situation.framework;
    const auto cuda = wanted_by(so_far.failures, situation).cuda;
    if (!cuda || package.folder.empty() || package.site == Site::editable || package.installer == Installer::conda)
        return std::nullopt;
    Words requirements;
    Words names;
    Words folders = so_far.added.folders;
    for (const auto& load : so_far.failures) {
        const auto library = catalog::identify(path::filename(load.name));
        const Version its_cuda = catalog::cuda_that_has(library, situation.catalog).value_or(*cuda);
        const auto wheel = catalog::LibraryWheel::with(library, its_cuda[0]);
        const auto is_in_the_way = [&](const Package& there) {
            return there.name == wheel->name || share_files(there.name, wheel->name);
        };
        if (!wheel || load.was_found() || std::ranges::any_of(*situation.facts.packages, is_in_the_way)) {
            if (load.need >= Need::part) continue;
            return std::nullopt;
        }
        add_once(names, wheel->name);
        add_once(requirements, wheel->name + range_for(*wheel, library, its_cuda, situation));

        const auto folder = folder_of(*wheel, package);
        if (!package.finds_wheels && !was_tried(folder, load)) add_once(folders, folder);
    }
    if (requirements.empty()) return std::nullopt;

    Fix fix = put_back(requirements, "", situation, preferences);
    const std::vector<Argument> words{{"wheels", join(names, ", ")}, diagnose::framework_name(situation)};
    fix.summary = msg("install {wheels}, which {framework} needs", words);
    if (folders.empty()) return fix;
    Fix on_path = diagnose::put_on_path(msg("install {wheels}, and put that on the library path", words), folders);
    fix.summary = on_path.summary;
    append(fix.commands, std::move(on_path.commands));
    fix.remarks.push_back(msg("The install alone is not enough: {framework} does not look in those folders.", words));
    append(fix.remarks, std::move(on_path.remarks));
    return fix;
}

Fix get_libraries(const Situation& situation) {
    const Wanted wanted = wanted_by(situation.failed_loads, situation);
    const bool on_windows = situation.facts.linking.setup.is_windows();
    if (!wanted.other_files.empty())
        return {
            .summary = msg(
                "install {files} in the version that the program was built with, or put its folder on {variable}",
                {{"files", join(wanted.other_files, ", ")}, {"variable", on_windows ? "PATH" : "LD_LIBRARY_PATH"}})};
    const auto cuda = !wanted.cuda ? "X.Y" : wanted.cuda->first((*wanted.cuda)[0] >= 12 ? 1 : 2).text();
    const std::vector<Argument> names{{"cuda", cuda}, {"cudnn", wanted.cudnn}};
    Fix fix{.summary = wanted.only_cudnn && !wanted.cudnn.empty()
                           ? msg("install cuDNN {cudnn} for CUDA {cuda}", names)
                           : msg("install the libraries of CUDA {cuda}, and put them on the library path", names)};
    // conda-forge has them from 9.2 on.
    if (wanted.cuda >= Version{9, 2} && !on_windows) {
        const auto libraries = wanted.cuda >= Version{12} ? "cuda-libraries cuda-cupti cuda-version=" + cuda
                                                          : "cudatoolkit=" + (cuda == "11" ? "11.8" : cuda);
        fix.remarks.push_back(
            msg("Without an administrator, and under a name that no environment has yet: conda create --name NEW_NAME "
                "-c conda-forge {packages}",
                {{"packages",
                  libraries + (wanted.cudnn.empty() ? "" : " cudnn=" + std::string(before(wanted.cudnn, ".")))}}));
    }
    if (!wanted.only_cudnn)
        fix.remarks.push_back(
            msg("NVIDIA's own toolkits are at https://developer.nvidia.com/cuda-toolkit-archive. Leave out the driver "
                "that the installer offers."));
    if (!wanted.cudnn.empty()) fix.remarks.push_back(get_cudnn(wanted));
    fix.remarks.push_back(msg(
        "Then run cuwhy again: it gives the lines for the library path. Never link another version to these names."));
    return fix;
}

}  // namespace

Fix library_fix(const Situation& situation, const Preferences& preferences) {
    const Package& framework = *situation.framework;
    for (const auto& load : situation.failed_loads) {
        if (auto fix = diagnose::fix_for_windows_part(situation, path::filename(load.name))) return *fix;
    }
    auto repairs = diagnose::repairs_for(situation);
    std::ranges::stable_sort(
        repairs, {}, [](const Repair& repair) { return diagnose::is_enough(repair) ? 0 : repair.failures.size(); });
    const bool cures = !repairs.empty() && diagnose::is_enough(repairs.front());
    if (!repairs.empty() && (!repairs.front().dropped.empty() || (cures && repairs.front().added.toolkit.empty())))
        return change_path(repairs.front(), situation);
    if (const auto fix = mend_wheels(situation, preferences)) return *fix;
    // An environment that has its libraries as wheels should not come to depend on a toolkit.
    const bool uses_wheels = std::ranges::any_of(
        *situation.facts.packages, [](const Package& package) { return package.name.starts_with("nvidia-cu"); });
    if (framework.is_gpu_package && (uses_wheels || !cures)) {
        const auto by_wheels =
            std::ranges::find_if(repairs, [](const Repair& repair) { return repair.added.toolkit.empty(); });
        const Repair so_far = by_wheels != repairs.end() ? *by_wheels : Repair{.failures = situation.failed_loads};
        if (auto fix = add_wheels(so_far, situation, preferences)) return *fix;
    }
    if (framework.version && !framework.with_libraries.empty() && (uses_wheels || !cures))
        return install_wheels(situation, preferences);
    if (!repairs.empty()) return change_path(repairs.front(), situation);
    if (framework.installer == Installer::conda)
        return {.summary = msg("install {framework} again with conda, with all that it depends on",
                               {diagnose::framework_name(situation)})};
    return get_libraries(situation);
}

}  // namespace cuwhy::remedy
