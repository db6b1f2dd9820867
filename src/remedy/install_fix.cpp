#include "remedy/install_fix.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/evaluator.h"
#include "diagnose/interpreter.h"
#include "remedy/build_search.h"

namespace cuwhy::remedy {
namespace {

Installer wheel_installer(const Situation& situation, const Preferences& preferences, const Python& python) {
    if (preferences.installer && preferences.installer != Installer::conda) return *preferences.installer;
    if (python.project && python.project->tool != Project::Tool::pixi) {
        return python.project->tool == Project::Tool::uv ? Installer::uv : Installer::poetry;
    }
    const Package* torch = situation.framework;
    // uv cannot install into the user site.
    if (torch != nullptr && torch->site == Site::user) return Installer::pip;
    // Its environments have no pip.
    if (situation.facts.hearsay && situation.saw("uses-uv") != nullptr) return Installer::uv;
    if (!python.has_pip) return python.made_by_uv || situation.facts.uv_on_path ? Installer::uv : Installer::pip;
    const bool used_uv = torch != nullptr && torch->installer ? torch->installer == Installer::uv : python.made_by_uv;
    return used_uv && situation.facts.uv_on_path ? Installer::uv : Installer::pip;
}

/// No install reaches a copy on PYTHONPATH, which comes before the environment's own.
void leave_python_path(const Situation& situation, Fix& fix) {
    const Package* torch = situation.torch;
    const auto* variable = situation.facts.variable("PYTHONPATH");
    if (torch == nullptr || torch->site != Site::python_path || variable == nullptr) return;
    const auto* separator = path::list_separator(path::is_windows(torch->folder));
    std::vector<std::string> kept;
    for (const auto entry : words(*variable, separator)) {
        const bool is_it =
            path::is_absolute(entry)
                ? path::is_same(path::normal(entry), torch->folder)
                : entry == "." || replace_all(torch->folder, "\\", "/").ends_with("/" + path::normal(entry));
        if (!is_it) kept.emplace_back(entry);
    }
    fix.commands.push_back(kept.empty() ? Command{Command::Kind::unset, {"PYTHONPATH"}}
                                        : Command{Command::Kind::set, {"PYTHONPATH", join(kept, separator)}});
    fix.remarks.push_back(
        msg("The present PyTorch is in {folder}, which PYTHONPATH puts first. Take that folder off PYTHONPATH in your "
            "start-up files too.",
            {{"folder", torch->folder}}));
}

bool is_plain(const WheelBatch& batch) { return batch.address().empty() && !batch.from_source; }

/// Named again, what was chosen cannot be swapped for another to please a dependency.
Words held_in_place(const Selection& selection, const Situation& situation) {
    if (selection.torch() != nullptr) return {"torch==" + selection.lead().version.text()};
    const Package* torch = situation.facts.package("torch");
    if (selection.unknown.empty() || torch == nullptr || torch->recorded_version.empty()) return {};
    return {"torch==" + std::string(before(torch->recorded_version, "+"))};
}

/// Other than PyTorch and its companions.
Words builds_named_in(const Selection& selection) {
    Words requirements;
    for (const auto& item : selection.items) {
        if (item.build != nullptr && !item.requirement.empty()) requirements.push_back(item.requirement);
    }
    return requirements;
}

/// What comes from PyPI goes into one batch, so that the installer sees all of it at once.
std::vector<WheelBatch> joined(std::vector<WheelBatch> batches, const Selection& selection, const Situation& situation,
                               const Destination& to) {
    const Words held = to.is_locked() ? Words{} : held_in_place(selection, situation);
    // Unknown packages come last where another command may bring, or must first remove, what they depend on.
    const bool is_one_command =
        std::ranges::all_of(batches, [](const WheelBatch& batch) { return is_plain(batch) && batch.rivals.empty(); });
    const auto goes_first = [&](const WheelBatch& batch) {
        return is_plain(batch) && (is_one_command || !batch.is_unknown);
    };
    WheelBatch plain;
    for (const auto& batch : batches) {
        for (const auto& word : goes_first(batch) ? batch.requirements : batch.build_requirements)
            add_once(plain.requirements, word);
        for (const auto& name : goes_first(batch) ? batch.rivals : Words{}) add_once(plain.rivals, name);
    }
    std::erase_if(batches, goes_first);
    if (!batches.empty() && batches.back().is_unknown && !to.is_locked()) {
        append(batches.back().requirements, builds_named_in(selection));
        append(batches.back().requirements, held);
    }
    if (plain.requirements.empty()) return batches;
    if (!to.is_locked() && plain.rivals.empty()) {
        if (selection.upgrades) plain.requirements.insert(plain.requirements.begin(), "--upgrade");
        append(plain.requirements, held);
    }
    batches.insert(batches.begin(), std::move(plain));
    return batches;
}

void note_removals(const std::vector<WheelBatch>& batches, const Selection& selection, const Destination& to,
                   Fix& fix) {
    for (const auto& batch : batches) {
        for (const auto& name : batch.rivals) {
            if (name != batch.packages.front()) add_once(fix.removes, name);
        }
    }
    if (!selection.wake.dropped.empty() && !to.is_locked())
        fix.remarks.push_back(
            msg("It also removes these, which came with the old release. The new one brings those that it needs: "
                "{packages}.",
                {{"packages", join(selection.wake.dropped, ", ")}}));
}

/// In one command, the installer refuses a set that cannot be had before it changes anything.
void put_first(WheelBatch torch, bool removes_condas, const Selection& selection, std::vector<WheelBatch>& batches) {
    const bool are_both_plain = is_plain(torch) && !batches.empty() && is_plain(batches.front());
    const bool removes_nothing =
        are_both_plain && torch.colliding.empty() && !removes_condas && batches.front().rivals.empty();
    if (removes_nothing || (are_both_plain && !selection.wake.moved.empty())) {
        torch.rivals = batches.front().rivals;
        torch.requirements = torch.with_pins();
        torch.pins.clear();
        for (const auto& word : batches.front().requirements) add_once(torch.requirements, word);
        batches.erase(batches.begin());
    }
    batches.insert(batches.begin(), std::move(torch));
}

void add_wheel_commands(const Selection& selection, bool torch_is_condas, const Situation& situation,
                        const Preferences& preferences, Fix& fix) {
    const Destination to = destination_for(situation, preferences);
    // A project may already pin the package to another index.
    auto batches = batches_for(selection, situation, preferences, to.is_locked());
    std::optional<WheelBatch> torch;
    if (selection.torch() != nullptr) {
        if (!torch_is_condas) torch = std::move(batches.front());
        batches.erase(batches.begin());
    }
    note_removals(batches, selection, to, fix);
    batches = joined(std::move(batches), selection, situation, to);
    const auto removals = torch ? conda_removals(selection, situation) : Commands{};
    if (torch) {
        for (const auto& required : selection.lead().requirements) {
            if (includes(torch->pins, required.text()))
                fix.install.push_back({required.name, required.range.text(), ""});
        }
        append(fix.removes, torch->colliding);
        if (!torch->colliding.empty())
            fix.remarks.push_back(
                msg("It also removes the nvidia-* packages of the old CUDA that share files with the new ones."));
        if (!removals.empty())
            fix.remarks.push_back(msg("cuwhy knows no conda package that fits, so pip's takes its place."));
        put_first(*std::move(torch), !removals.empty(), selection, batches);
    }
    for (const auto& item : selection.items) add_once(fix.install, item.install);
    if (!batches.empty()) append(fix.commands, wheel_commands(batches, to, removals));
}

/// The venv that an application's launcher has made, and insists on.
std::optional<std::string> launchers_environment(const Situation& situation) {
    for (const auto& symptom : situation.symptoms) {
        const auto folder = path::parent(path::parent(symptom.value("interpreter")));
        if (symptom.id == "environment" && lower(path::filename(folder)).ends_with("venv")) return std::string(folder);
    }
    return std::nullopt;
}

/// Returns the interpreter that the commands will have made.
Python create_environment(const Version& version, const Situation& situation, const Preferences& preferences,
                          Fix& fix) {
    const Python old = situation.facts.python.value_or();
    const bool windows = situation.facts.system.os.is(Os::windows);
    const auto series = version.series().text();
    const auto launchers = launchers_environment(situation);
    const std::string folder = launchers.value_or(preferences.new_environment);
    Python made{.executable = folder + (windows ? "\\Scripts\\python.exe" : "/bin/python"), .version = {version, ""}};
    Commands commands{{Command::Kind::make_folder, {folder}}};
    if (situation.facts.uv_on_path && preferences.installer != Installer::pip) {
        commands.push_back(run({"uv", "venv", "--python", series, folder}));
        made.made_by_uv = true;
        made.has_pip = false;
    } else if (old.kind == Python::Kind::conda) {
        commands =
            diagnose::create_with_conda(old.conda_tool, (windows ? ".\\" : "./") + folder, {"python=" + series, "pip"});
        if (windows) made.executable = folder + "\\python.exe";
    } else if (!old.executable.empty() && old.version.value_or().series() == version.series() && !old.free_threaded) {
        commands.push_back(run({old.executable, "-m", "venv", folder}));
    } else {
        commands.push_back(run(windows ? Words{"py", "-" + series} : Words{"python" + series}, {"-m", "venv", folder}));
        fix.remarks.push_back(msg("Python {version} must be installed first.", {{"version", series}}));
    }
    if (launchers) fix.commands.push_back(run({windows ? "move" : "mv", folder, folder + "-old"}));
    append(fix.commands, std::move(commands));
    fix.remarks.push_back(
        launchers
            ? msg("The launcher uses no other folder, so the old one is kept as {folder}-old. Start the launcher "
                  "again.",
                  {{"folder", folder}})
            : msg("This makes the folder {folder} here, and changes nothing else. Run your program with {python}, and "
                  "install your other packages there too.",
                  {{"folder", folder}, {"python", made.executable}}));
    return made;
}

Fix into_new_environment(const Selection& selection, const Version& version, const Situation& situation,
                         const Preferences& preferences) {
    Fix fix{.install = selection.torchs_own()};
    leave_python_path(situation, fix);
    Facts empty = situation.facts;
    empty.python = {create_environment(version, situation, preferences, fix), ""};
    empty.packages = {{}, ""};
    Preferences plain = preferences;
    plain.installer.reset();
    fix.confirm = run({"cuwhy", "probe", "--framework", "--python", empty.python->executable});
    add_wheel_commands(selection, false, Situation(empty, situation.catalog), plain, fix);
    return fix;
}

void warn_of_extensions(const Selection& selection, const Situation& situation, Fix& fix) {
    if (situation.torch == nullptr || selection.torch() == nullptr ||
        is_installed(selection.items.front().install, selection.lead(), situation))
        return;
    const auto& wake = selection.wake;
    std::vector<std::string> names;
    for (const auto& package : *situation.facts.packages) {
        const auto is_settled = [&](const Words* list) { return includes(*list, package.name); };
        if (package.extends_torch && !is_torch_companion(package.name) &&
            std::ranges::none_of(
                std::array{&wake.moved, &wake.dropped, &wake.unharmed, &wake.mended, &wake.without_a_build},
                is_settled))
            names.push_back(package.name);
    }
    for (const auto& name : wake.without_a_build)
        fix.remarks.push_back(
            msg("{package} cannot follow: no build of it goes with that PyTorch here. Keep it in an environment of its "
                "own.",
                {{"package", product_name(name)}}));
    if (!names.empty())
        fix.remarks.push_back(
            msg("These were compiled for the present PyTorch, and may need installing again: {packages}.",
                {{"packages", join(names, ", ")}}));
    if (situation.torch->site == Site::editable)
        fix.remarks.push_back(msg("It takes the place of your editable install. The source folder stays as it is."));
}

/// A text shows only the packages that its error went through.
void name_unseen_companions(const Selection& selection, bool is_condas, const Situation& situation, Fix& fix) {
    const Build* torch = selection.torch();
    if (!situation.facts.hearsay || situation.torch == nullptr || torch == nullptr || torch->on_conda_forge ||
        situation.has_torch_of(*torch))
        return;
    Words requirements;
    for (const std::string name : kTorchCompanions) {
        const auto version = torch->goes_with(name);
        if (!version || std::ranges::count(fix.install, name, &Install::package) > 0) continue;
        const bool is_tagged = !is_condas && torch->has_local_tag && !torch->platform.ends_with("aarch64") &&
                               situation.catalog.package(name)->has_variants(*version);
        requirements.push_back(name + "==" + version->text() + (is_tagged ? "+" + torch->variant : ""));
    }
    if (!requirements.empty())
        fix.remarks.push_back(
            msg("These must change with PyTorch, so add each one that you have to the command: {packages}",
                {{"packages", join(requirements, " ")}}));
}

Message what_an_install_changes(const Situation& situation, const Destination& destination) {
    const Python& python = situation.facts.python.value_or();
    if (destination.project)
        return msg(
            "This is a large download. It also changes pyproject.toml and the lock file in {folder}, so that the "
            "change lasts.",
            {{"folder", destination.project->folder}});
    if (python.project)
        return msg("Make the same change in the project in {folder}, or its tool will undo it.",
                   {{"folder", python.project->folder}});
    if (python.externally_managed)
        return msg("The system does not let pip change this Python. Make a venv first, and use its python.");
    if (python.prefix.empty()) return msg("This is a large download.");
    if (python.kind == Python::Kind::standalone && !destination.user_site &&
        (python.prefix.starts_with("/usr") || contains(python.prefix, ":\\Program Files\\Python"))) {
        return msg(
            "This is a large download. It changes the system's Python in {folder}, which can need an administrator.",
            {{"folder", python.prefix}});
    }
    return msg("This is a large download, and changes only {folder}.",
               {{"folder", destination.user_site ? situation.framework->folder : python.prefix}});
}

}  // namespace

Destination destination_for(const Situation& situation, const Preferences& preferences) {
    const Python python = situation.facts.python.value_or();
    Destination destination{.installer = wheel_installer(situation, preferences, python),
                            .python = diagnose::interpreter_in(situation),
                            .user_site = situation.framework != nullptr && situation.framework->site == Site::user};
    destination.lacks_pip = destination.installer == Installer::pip && !python.has_pip;
    const bool is_uvs =
        destination.installer == Installer::uv && python.project && python.project->tool == Project::Tool::uv;
    if (is_uvs || destination.installer == Installer::poetry) destination.project = python.project;
    return destination;
}

Fix install_fix(const Selection& selection, const std::optional<Version>& new_python, const Situation& situation,
                const Preferences& preferences) {
    if (new_python) return into_new_environment(selection, *new_python, situation, preferences);
    const Python python = situation.facts.python.value_or();
    if (python.externally_managed) {
        auto fix = into_new_environment(selection, *python.version, situation, preferences);
        fix.remarks.insert(fix.remarks.begin(),
                           msg("The system does not let pip change {python}, so this goes into a new environment.",
                               {{"python", python.executable}}));
        return fix;
    }

    Fix fix{.install = selection.torchs_own()};
    if (python.project && python.project->tool == Project::Tool::pixi) {
        for (const auto& item : selection.items) add_once(fix.install, item.install);
        fix.remarks.push_back(
            msg("pixi owns this environment and would undo an install. Ask for this build in the manifest in {folder}, "
                "then run \"pixi install\".",
                {{"folder", python.project->folder}}));
        return fix;
    }
    fix.remarks.push_back(what_an_install_changes(situation, destination_for(situation, preferences)));
    if (selection.torch() != nullptr) leave_python_path(situation, fix);
    const Channel channel = channels_for(situation, preferences).front();
    const Build& lead = selection.lead();
    const bool is_condas = lead.on_conda_forge || (channel == Channel::pytorch_channel && lead.on_pytorch_channel);
    // conda-forge hides its CUDA builds from a machine where it sees no driver.
    if (lead.on_conda_forge && !situation.driver_works())
        fix.commands.push_back({Command::Kind::set, {"CONDA_OVERRIDE_CUDA", lead.cuda.value_or(Version{}).text()}});
    if (is_condas) append(fix.commands, conda_commands(selection, situation));
    add_wheel_commands(selection, is_condas, situation, preferences, fix);
    if (preferences.installer == Installer::conda && !selection.items.back().requirement.empty())
        fix.remarks.push_back(msg("cuwhy knows conda's builds only of PyTorch, so the rest comes from pip."));
    warn_of_extensions(selection, situation, fix);
    name_unseen_companions(selection, is_condas, situation, fix);
    return fix;
}

void name_the_applications_python(Fix& fix, const Situation& situation) {
    const auto uses_any_pip = [](const Command& command) {
        return command.words.size() > 2 && command.words[0] == "python" && command.words[2] == "pip";
    };
    if (std::ranges::none_of(fix.commands, uses_any_pip)) return;
    if (auto advice = diagnose::shared_fix("own-python", situation))
        fix.remarks.insert(fix.remarks.begin(), std::move(advice->summary));
}

Fix put_back(Words arguments, const std::string& index, const Situation& situation, const Preferences& preferences) {
    Destination to = destination_for(situation, preferences);
    to.project.reset();
    if (to.installer == Installer::poetry) to.installer = Installer::pip;
    return {.commands = wheel_commands({{.requirements = std::move(arguments), .index_url = index}}, to),
            .remarks = {what_an_install_changes(situation, to)}};
}

}  // namespace cuwhy::remedy
