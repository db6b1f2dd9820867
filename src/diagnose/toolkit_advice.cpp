#include "diagnose/toolkit_advice.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/commands.h"
#include "diagnose/context.h"
#include "diagnose/evaluator.h"

namespace cuwhy::diagnose {

namespace {

/// The old value without the entries of any toolkit, and with these first.
std::string list_with(std::vector<std::string> entries, const std::string& variable, const Facts& facts) {
    const auto member = variable == "PATH" ? &Toolkit::path_entries : &Toolkit::library_path_entries;
    const std::string old = facts.variable(variable) == nullptr ? "" : *facts.variable(variable);
    const auto first = entries;
    const char* separator = path::list_separator(facts.system.os.is(Os::windows));
    for (const auto entry : old.empty() ? std::vector<std::string_view>{} : split(old, *separator)) {
        const bool is_a_toolkits = std::ranges::any_of(facts.toolkits, [&](const Toolkit& toolkit) {
            return !toolkit.shares_folders && includes(toolkit.*member, entry);
        });
        if (!is_a_toolkits && !includes(first, entry)) entries.emplace_back(entry);
    }
    return join(entries, separator);
}

/// For a machine that was read: a toolkit of the user's own, which needs no administrator.
Fix toolkit_at_home(const Facts& facts, const Version& cuda) {
    const std::vector<Argument> names{{"cuda", cuda.text()}};
    const auto home = path::join(*facts.variable("HOME"), "cuda-" + cuda.text());
    const auto tool = facts.python.value_or().conda_tool;
    Fix fix{.summary = msg("install the CUDA {cuda} Toolkit in your home folder, which needs no administrator", names)};
    // conda-forge has whole toolkits from CUDA 12 on.
    if (!tool.empty() && cuda >= Version{12}) {
        fix.commands = create_with_conda(tool, home, {"-c", "conda-forge", "cuda-toolkit=" + cuda.text()});
    } else {
        fix.commands = {{Command::Kind::make_folder, {home}}};
        fix.remarks = {
            msg("Download its \"runfile\" from https://developer.nvidia.com/cuda-toolkit-archive, and run: sh FILE.run "
                "--silent --toolkit --toolkitpath={folder}",
                {{"folder", home}})};
    }
    fix.remarks.push_back(
        msg("Then select it: eval \"$(cuwhy env --cuda {cuda})\". Your driver and other toolkits stay as they are.",
            names));
    if (facts.system.container)
        fix.remarks.push_back(msg("In a container, start from an image whose tag has \"devel\"."));
    return fix;
}

/// conda-forge has whole toolkits from CUDA 12 on, and NVIDIA a label for each release from 11.3 on.
std::pair<std::string, std::string> conda_channel_and_package(const std::optional<Version>& cuda) {
    if (!cuda || *cuda < Version{11, 3}) return {};
    if (*cuda >= Version{12}) return {"conda-forge", "cuda-toolkit=" + cuda->text()};
    return {"nvidia/label/cuda-" + cuda->text() + ".0", "cuda-toolkit"};
}

/// For a machine that is known only from a text.
Fix toolkit_elsewhere(const Situation& situation, const std::optional<Version>& cuda) {
    const System& system = situation.facts.system;
    const bool is_windows = system.os.is(Os::windows);
    const auto [channel, package] = conda_channel_and_package(cuda);
    const bool with_conda = !channel.empty() && !is_windows && situation.saw("in-conda") != nullptr;
    const auto* release = cuda ? situation.catalog.cuda_release(*cuda) : nullptr;
    Fix fix = shared_fix("get-toolkit", situation,
                         {{"cuda", cuda},
                          {"channel", channel},
                          {"in_channel", package},
                          {"with_conda", with_conda},
                          {"is_arm", system.jetson || system.arch.is("aarch64")},
                          {"newest_gcc", release == nullptr ? std::nullopt : release->newest_gcc}})
                  .value_or(Fix{});
    if (with_conda) {
        fix.commands = {Command::of({"conda", "install", "-c", channel, package})};
        fix.has_written_commands = true;
    } else if (cuda && !is_windows && !fix.commands.empty()) {
        const auto home = "/usr/local/cuda-" + cuda->text();
        fix.commands.push_back({Command::Kind::set, {"CUDA_HOME", home}});
        fix.commands.push_back({Command::Kind::prepend, {"PATH", home + "/bin"}});
    }
    return fix;
}

}  // namespace

const Toolkit* toolkit_of_release(const Facts& facts, const Version& cuda) {
    const auto merit = [](const Toolkit& toolkit) {
        return std::tuple(toolkit.has_nvcc.is(true), *toolkit.version, !toolkit.shares_folders);
    };
    const Toolkit* best = nullptr;
    for (const auto& toolkit : facts.toolkits) {
        if (toolkit.path.empty() || !toolkit.version || !toolkit.version->starts_with(cuda.up_to(2))) continue;
        if (best == nullptr || merit(toolkit) > merit(*best)) best = &toolkit;
    }
    return best;
}

Fix select_toolkit(const Facts& facts, const Toolkit& toolkit) {
    Fix fix{.summary = msg("select the CUDA {cuda} Toolkit, which is here already",
                           {{"cuda", toolkit.version.value_or().text()}}),
            .commands = {{Command::Kind::set, {"CUDA_HOME", toolkit.path}},
                         {Command::Kind::set, {"CUDA_PATH", toolkit.path}}},
            .remarks = {msg("This lasts until the shell is closed.")}};
    if (path::is_windows(toolkit.path)) {
        // PATH leads to its programs and to its DLLs alike. In a tree, its present value is not known.
        fix.commands.push_back(
            facts.variable("PATH") == nullptr
                ? Command{Command::Kind::prepend, {"PATH", join(toolkit.library_folders, ";")}}
                : Command{Command::Kind::set, {"PATH", list_with(toolkit.library_folders, "PATH", facts)}});
        return fix;
    }
    // A folder that also has a Python must not move ahead of the user's own.
    const bool may_lead = toolkit.has_nvcc.is(true) && !toolkit.shares_folders;
    const auto programs = may_lead ? std::vector{path::join(toolkit.path, "bin")} : std::vector<std::string>{};
    for (const auto& [variable, first] : {std::pair{"PATH", programs}, {"LD_LIBRARY_PATH", toolkit.library_folders}}) {
        auto value = list_with(first, variable, facts);
        if (variable == std::string("PATH") && toolkit.has_nvcc.is(true) && !may_lead && toolkit.path_entries.empty())
            value += (value.empty() ? "" : ":") + path::join(toolkit.path, "bin");
        if (!value.empty()) fix.commands.push_back({Command::Kind::set, {variable, value}});
        if (value.empty() && facts.variable(variable) != nullptr)
            fix.commands.push_back({Command::Kind::unset, {variable}});
    }
    if (!toolkit.module.empty())
        fix.remarks.push_back(msg("\"module load {module}\" does the same.", {{"module", toolkit.module}}));
    return fix;
}

Fix get_toolkit(const Situation& situation, const std::optional<Version>& cuda) {
    const Facts& facts = situation.facts;
    const Toolkit* there = cuda ? toolkit_of_release(facts, *cuda) : nullptr;
    if (there != nullptr && there->has_nvcc.is(true) && there != facts.compiling_toolkit())
        return select_toolkit(facts, *there);
    if (cuda && facts.variable("HOME") != nullptr && !facts.system.os.is(Os::windows))
        return toolkit_at_home(facts, cuda->up_to(2));
    return toolkit_elsewhere(situation, cuda);
}

std::optional<Version> toolkit_in_use(const Situation& situation) {
    if (const Toolkit* toolkit = situation.facts.compiling_toolkit()) return toolkit->version.value();
    return situation.facts.toolkits.empty() ? std::nullopt : situation.facts.toolkits.front().version.value();
}

}  // namespace cuwhy::diagnose
