#include "remedy/named_library_fix.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/interpreter.h"
#include "diagnose/library_path.h"
#include "diagnose/named_libraries.h"
#include "remedy/install_fix.h"
#include "remedy/limits.h"

namespace cuwhy::remedy {
namespace {

using diagnose::NamedLibraries;

struct NamedWheels {
    Words names;
    Words requirements;
    /// Where their libraries land, as Python would import that.
    Words modules;
};

NamedWheels wheels_for(const NamedLibraries& named, const Situation& situation) {
    NamedWheels wheels;
    for (const auto& library : named.in_wheels) {
        const auto wheel = catalog::LibraryWheel::with(library, named.wheels_cuda).value_or(catalog::LibraryWheel{});
        wheels.names.push_back(wheel.name);
        wheels.requirements.push_back(wheel.name + range_for_the_gpus(wheel, library, {named.wheels_cuda}, situation));
        const char* on_windows = wheel.folder.starts_with("cu1") ? ".bin.x86_64" : ".bin";
        add_once(wheels.modules,
                 "nvidia." + wheel.folder + (situation.facts.system.os.is(Os::windows) ? on_windows : ".lib"));
    }
    return wheels;
}

/// By the text's site-packages where it has one, and else by asking the Python.
Fix with_wheels_on_path(Message summary, const Words& modules, const Situation& situation) {
    const bool windows = situation.facts.system.os.is(Os::windows);
    const auto is_a_site = [](const Symptom& symptom) { return !symptom.value("packages").empty(); };
    const auto shown = std::ranges::find_if(situation.symptoms, is_a_site);
    const auto site = shown == situation.symptoms.end() ? "" : shown->value("packages");
    const bool is_whole = !site.empty() && !contains(site, "...") && !contains(site, "\uFFFD");
    const std::string root = is_whole ? site : (windows ? "C:\\" : "/");
    Words folders;
    Words paths;
    for (const auto& module : modules) {
        folders.push_back(path::join(root, replace_all(module, ".", path::is_windows(root) ? "\\" : "/")));
        paths.push_back("*" + module + ".__path__");
    }
    Fix fix = diagnose::put_on_path(std::move(summary), folders);
    if (is_whole) return fix;
    const auto code = "import os, " + join(modules, ", ") + "; print(" + join(paths, ", ") + ", sep=os.pathsep)";
    Command& command = fix.commands.front();
    command = {Command::Kind::prepend_printed,
               {command.words.front(), diagnose::interpreter_in(situation), "-c", code}};
    return fix;
}

/// PyTorch pins them, and looks in their folders by itself.
Fix what_torch_depends_on(const NamedWheels& wheels, const Situation& situation, const Preferences& preferences) {
    const Package* torch = situation.facts.package("torch");
    const bool is_known =
        torch != nullptr && torch->version && torch->version->size() > 2 && !torch->version->is_prerelease();
    const auto variant = is_known ? torch->variant() : "";
    const auto index = preferences.index_of(*situation.catalog.package("torch")) + "/" + variant;
    Words arguments{"torch"};
    append(arguments, wheels.requirements);
    if (is_known) arguments = {"--force-reinstall", "torch==" + torch->version_text()};
    Fix fix = put_back(arguments, variant.empty() ? "" : index, situation, preferences);
    fix.summary = msg("install PyTorch again, with the nvidia-* packages that it depends on");
    fix.remarks.push_back(
        msg("If the installer says that {wheels} is there, its files are gone. Then install it with --force-reinstall.",
            {{"wheels", join(wheels.names, ", ")}}));
    return fix;
}

Fix from_conda(const NamedLibraries& named, const Situation& situation) {
    const Version cuda = named.cuda.value_or(Version{});
    // conda-forge has them from 9.2 on.
    Words arguments = cuda >= Version{9, 2} ? Words{"-c", "conda-forge"} : Words{};
    arguments.push_back("cudatoolkit=" + cuda.text());
    // It lacks some minor releases of cuDNN, and a later one serves as well.
    if (named.cudnn) arguments.push_back("cudnn=" + named.cudnn->first(1).text());
    const std::vector<Argument> names{{"cuda", cuda.text()},
                                      {"cudnn", named.cudnn.value_or(Version{}).up_to(2).text()}};
    Fix fix{.summary = named.cudnn
                           ? msg("install CUDA {cuda} and cuDNN {cudnn} with conda", names)
                           : msg("install the libraries of CUDA {cuda}, and put them on the library path", names),
            .commands = {conda_install(arguments, situation)}};
    if (situation.facts.system.os.is(Os::windows)) {
        fix.remarks = {msg("While the environment is active, conda keeps them on PATH.")};
        return fix;
    }
    const auto prefix = diagnose::conda_prefix_in(situation);
    Fix on_path = diagnose::put_on_path({}, {prefix + "/lib"});
    if (prefix.empty())
        on_path.commands = {{Command::Kind::prepend_printed,
                             {"LD_LIBRARY_PATH", "python", "-c", "import sys; print(sys.prefix + \"/lib\")"}}};
    append(fix.commands, std::move(on_path.commands));
    fix.remarks = std::move(on_path.remarks);
    return fix;
}

Fix from_wheels(const NamedLibraries& named, const Situation& situation, const Preferences& preferences) {
    const auto wheels = wheels_for(named, situation);
    if (named.are_torchs) return what_torch_depends_on(wheels, situation, preferences);
    Fix fix = with_wheels_on_path(
        msg("install {wheels}, and put that on the library path", {{"wheels", join(wheels.names, ", ")}}),
        wheels.modules, situation);
    auto commands = put_back(wheels.requirements, "", situation, preferences).commands;
    fix.commands.insert(fix.commands.begin(), commands.begin(), commands.end());
    if (named.cuda)
        fix.remarks.push_back(
            msg("The CUDA {cuda} Toolkit has them too: https://developer.nvidia.com/cuda-toolkit-archive",
                {{"cuda", std::to_string(named.wheels_cuda)}}));
    return fix;
}

}  // namespace

std::string range_for_the_gpus(const catalog::LibraryWheel& wheel, const catalog::CudaLibrary& library,
                               const Version& cuda, const Situation& situation) {
    const auto cudnn = library.part == "cudnn" ? Version::parse_plain(before(library.soname, ".")) : std::nullopt;
    const auto last = MachineLimits(situation).last_cudnn_for({.cuda = cuda, .cudnn = cudnn});
    return last ? wheel.range + ",<" + Version{(*last)[0], (*last)[1] + 1}.text() : wheel.range;
}

Fix named_library_fix(const Situation& situation, const Preferences& preferences) {
    const auto named = NamedLibraries::in(situation);
    const bool is_tensorflows = diagnose::package_like(situation, "tensorflow") != nullptr;
    const bool takes_conda = diagnose::is_in_conda(situation) && named.cuda && named.cuda < Version{12} &&
                             (named.in_wheels.empty() || is_tensorflows);
    Fix fix = takes_conda ? from_conda(named, situation) : from_wheels(named, situation, preferences);
    const Symptom* symptom = situation.saw("missing-library");
    if (symptom != nullptr && !symptom->extension.empty() && named.cuda && !named.cudnn && !named.are_torchs)
        fix.remarks.push_back(msg("Or install again a build of {package} that is made for the CUDA that you have.",
                                  {{"package", symptom->extension}}));
    return fix;
}

}  // namespace cuwhy::remedy
