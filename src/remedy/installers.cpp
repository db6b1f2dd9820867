#include "remedy/installers.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/interpreter.h"

namespace cuwhy::remedy {
namespace {

Words options_of(const WheelBatch& batch, Installer installer) {
    if (batch.from_source) return {"--no-build-isolation"};
    // PyPI may have its source, which pip would prefer when that is newer.
    if (batch.beside_pypi && installer == Installer::pip)
        return {"--only-binary", batch.packages.front(), "--extra-index-url", batch.index_url};
    if (!batch.index_url.empty()) return index_words(installer, batch.index_url);
    return batch.link_page.empty() ? Words{} : Words{"--find-links", batch.link_page};
}

Words each_after(const char* option, const Words& values) {
    Words words;
    for (const auto& value : values) append(words, {option, value});
    return words;
}

Words concatenated(Words first, const Words& second) {
    append(first, second);
    return first;
}

/// uv has no download command, but keeps what it installs in its cache. So: install, remove the old wheels, and
/// put back the files that went with them.
Commands uv_steps(const Words& install, const WheelBatch& batch, const std::string& python) {
    Commands commands{run(install, each_after("--reinstall-package", batch.impostors))};
    if (batch.colliding.empty()) return commands;
    commands.push_back(run(pip_words(Installer::uv, python, "uninstall"), batch.colliding));
    commands.push_back(run(install, each_after("--reinstall-package", batch.overwritten)));
    return commands;
}

Words conda_prefix_options(const Situation& situation) {
    const auto prefix = diagnose::conda_prefix_in(situation);
    return prefix.empty() ? Words{"--yes"} : Words{"--yes", "--prefix", prefix};
}

std::string conda_tool(const Facts& facts) {
    return facts.python && !facts.python->conda_tool.empty() ? facts.python->conda_tool : "conda";
}

std::string conda_name(const std::string& name) {
    const auto* package = catalog::built_in_package(name);
    return package == nullptr ? name : package->conda_name;
}

Words conda_forge_specs(const Selection& selection, const Situation& situation) {
    Words specs{"--channel", "conda-forge"};
    for (const auto& item : selection.torchs_own())
        specs.push_back(conda_name(item.package) + "=" + item.version + "=" + selection.lead().variant + "*");
    // The solver would take the newest cuDNN, which has dropped older GPUs.
    const Capability newest_floor = situation.catalog.cudnn_lines.back().floor;
    const auto is_old = [&](const Gpu& gpu) { return gpu.capability && *gpu.capability < newest_floor; };
    if (selection.lead().cudnn && std::ranges::any_of(situation.facts.gpus.value_or(), is_old)) {
        specs.push_back("libcudnn=" + selection.lead().cudnn->series().text());
    }
    return specs;
}

Words pytorch_channel_specs(const Selection& selection) {
    const Version cuda = selection.lead().cuda.value_or(Version{});
    const bool has_own_metapackage = selection.lead().version >= Version{1, 13};
    Words specs{"--channel", "pytorch", "--channel", has_own_metapackage ? "nvidia" : "conda-forge"};
    for (const auto& item : selection.torchs_own()) {
        // The build string keeps the solver from settling for the CPU build.
        specs.push_back(conda_name(item.package) + "=" + item.version +
                        (item.package == "torch" ? "=*cuda" + cuda.text() + "*" : ""));
    }
    specs.push_back((has_own_metapackage ? "pytorch-cuda=" : "cudatoolkit=") + cuda.text());
    return specs;
}

Commands forced_removal(const Situation& situation, const Words& packages) {
    const Facts& facts = situation.facts;
    Words present;
    for (const auto& name : packages) {
        const Package* package = facts.package(name);
        if (package != nullptr && package->installer == Installer::conda) present.push_back(conda_name(name));
    }
    if (present.empty()) return {};
    return {run({conda_tool(facts), "remove", "--force"}, conda_prefix_options(situation), present)};
}

Commands pip_commands(const WheelBatch& batch, const Destination& to, Commands changes) {
    const auto pip = [&](const char* verb) { return pip_words(Installer::pip, to.python, verb); };
    const Words install = concatenated(pip("install"), to.user_site ? Words{"--user"} : Words{});
    const Words options = options_of(batch, Installer::pip);
    const Words all = batch.with_pins();
    if (batch.only_link_page)
        return {run(install, {"--force-reinstall", "--no-deps", "--no-index", all.front()}, options),
                run(install, all)};
    Words in_the_way;
    for (const auto& names : {batch.impostors, batch.rivals, batch.colliding, batch.damaged}) append(in_the_way, names);
    if (in_the_way.empty() && changes.empty()) return {run(install, all, options)};

    if (!in_the_way.empty()) changes.push_back(run(pip("uninstall"), {"--yes"}, in_the_way));
    changes.push_back(run(install, all, {"--no-index", "--find-links", kDownloadFolder}));
    return with_downloads({run(concatenated(pip("download"), {"--dest", kDownloadFolder}), all, options)}, changes);
}

Commands uv_commands(const WheelBatch& batch, const std::string& python, Commands removals) {
    const Words install = pip_words(Installer::uv, python, "install");
    const Words options = options_of(batch, Installer::uv);
    const Words all = batch.with_pins();
    Commands steps = batch.only_link_page
                         ? Commands{run(install, {"--reinstall", "--no-deps", "--no-index", all.front()}, options),
                                    run(install, all)}
                         : uv_steps(run(install, all, options).words, batch, python);
    if (!batch.rivals.empty()) removals.push_back(run(pip_words(Installer::uv, python, "uninstall"), batch.rivals));
    if (removals.empty()) return steps;
    append(removals, steps);
    return with_downloads({uv_download(steps.front())}, removals);
}

Commands uv_project_commands(const WheelBatch& batch, const Destination& to) {
    const Project& project = *to.project;
    if (batch.address().empty() || batch.beside_pypi)
        return {run({"uv", "add", "--project", project.folder}, batch.with_pins(), options_of(batch, Installer::uv))};
    Commands commands;
    if (!includes(project.indexes, batch.index_name)) {
        // `uv add` cannot mark an index as explicit, and without that every other package would come from it too.
        commands.push_back(
            {Command::Kind::append_lines,
             {path::join(project.folder, "pyproject.toml"), "", "[[tool.uv.index]]",
              "name = \"" + batch.index_name + "\"", "url = \"" + batch.address() + "\"", "explicit = true"}});
        if (batch.index_url.empty()) commands.back().words.emplace_back("format = \"flat\"");
    }
    // uv ties a package to an index only when it is given exactly one, and it counts that of the variable.
    const bool has_env = !path::is_windows(project.folder);
    if (project.has_index_variable && !has_env) commands.push_back({Command::Kind::unset, {"UV_DEFAULT_INDEX"}});
    const Words add =
        concatenated(project.has_index_variable && has_env ? Words{"env", "-u", "UV_DEFAULT_INDEX"} : Words{},
                     {"uv", "add", "--project", project.folder, "--frozen"});
    commands.push_back(run(add, batch.requirements, {"--index", batch.index_name + "=" + batch.address()}));
    if (!batch.pins.empty()) commands.push_back(run(add, batch.pins));
    // --inexact keeps the packages that the project does not list.
    append(commands, uv_steps({"uv", "sync", "--project", project.folder, "--inexact"}, batch, to.python));
    return commands;
}

Commands poetry_commands(const WheelBatch& batch, const Destination& to) {
    const Words poetry = to.project ? Words{"poetry", "--directory", to.project->folder} : Words{"poetry"};
    if (batch.from_source)
        return {run(concatenated(poetry, {"run", "pip", "install"}), batch.requirements,
                    options_of(batch, Installer::pip))};
    if (batch.address().empty()) return {run(poetry, {"add"}, batch.with_pins())};
    Commands commands{run(poetry, {"source", "add", "--priority=explicit", batch.index_name, batch.address()}),
                      run(poetry, {"add", "--source", batch.index_name}, batch.requirements)};
    if (!batch.pins.empty()) commands.push_back(run(poetry, {"add"}, batch.pins));
    return commands;
}

/// `fix` downloads for every batch before it changes anything, so the folder must last until the end.
void share_download_folder(Commands& commands) {
    const auto is_removal = [](const Command& command) { return command.kind == Command::Kind::remove_folder; };
    while (std::ranges::count_if(commands, is_removal) > 1) {
        const auto next = commands.erase(std::ranges::find_if(commands, is_removal));
        commands.erase(std::ranges::find(next, commands.end(), Command::Kind::make_folder, &Command::kind));
    }
}

}  // namespace

Command run(Words first, const Words& second, const Words& third) {
    return {Command::Kind::run, concatenated(concatenated(std::move(first), second), third)};
}

Commands with_downloads(Commands downloads, Commands changes) {
    if (downloads.empty()) return changes;
    downloads.insert(downloads.begin(), {Command::Kind::make_folder, {kDownloadFolder}});
    append(downloads, std::move(changes));
    downloads.push_back({Command::Kind::remove_folder, {kDownloadFolder}});
    return downloads;
}

Command uv_download(const Command& install) { return run(install.words, {"--target", kDownloadFolder}); }

Commands wheel_commands(const std::vector<WheelBatch>& batches, const Destination& to, Commands removals) {
    Commands commands;
    if (to.lacks_pip) commands.push_back(run({to.python, "-m", "ensurepip"}));
    for (const auto& batch : batches) {
        if (to.is_locked()) {
            append(commands,
                   to.installer == Installer::uv ? uv_project_commands(batch, to) : poetry_commands(batch, to));
        } else {
            append(commands, to.installer == Installer::uv ? uv_commands(batch, to.python, removals)
                                                           : pip_commands(batch, to, removals));
        }
        removals.clear();
    }
    share_download_folder(commands);
    return commands;
}

Command conda_install(const Words& arguments, const Situation& situation) {
    return run({conda_tool(situation.facts), "install"}, conda_prefix_options(situation), arguments);
}

Commands conda_commands(const Selection& selection, const Situation& situation) {
    // These empty packages exist only to forbid a CUDA build.
    auto commands = forced_removal(situation, {"cpuonly", "pytorch-cpu"});
    commands.push_back(conda_install(
        selection.lead().on_conda_forge ? conda_forge_specs(selection, situation) : pytorch_channel_specs(selection),
        situation));
    return commands;
}

Commands conda_removals(const Selection& selection, const Situation& situation) {
    Words names;
    for (const auto& item : selection.torchs_own()) names.push_back(item.package);
    return forced_removal(situation, names);
}

}  // namespace cuwhy::remedy
