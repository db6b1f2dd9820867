#include "remedy/undo.h"

#include "base/text.h"
#include "remedy/addresses.h"
#include "remedy/install_fix.h"

namespace cuwhy::remedy {
namespace {

using Packages = std::vector<Installed>;

Packages only_in(Packages one, const Packages& other, bool is_conda) {
    std::erase_if(one,
                  [&](const Installed& package) { return package.is_conda != is_conda || includes(other, package); });
    return one;
}

Words names_of(const Packages& packages) {
    Words names;
    for (const auto& package : packages) add_once(names, package.name);
    return names;
}

/// For each index, what comes from it. Only PyTorch's has versions with a tag.
std::map<std::string, Words> by_index(const Packages& packages, const Preferences& preferences) {
    std::map<std::string, Words> lists;
    for (const auto& package : packages) {
        const auto tag = std::string(after(package.version, "+"));
        const bool is_torchs = tag == "cpu" || tag == "xpu" || tag.starts_with("rocm") || cuda_of_variant(tag);
        lists[is_torchs ? preferences.torch_index + "/" + tag : ""].push_back(package.name + "==" + package.version);
    }
    return lists;
}

/// Removing one package can take the files of another with it.
bool may_share_files(const Installed& package, const Packages& removed) {
    return std::ranges::any_of(removed, [&](const Installed& other) {
        const auto stem = [](const std::string& name) { return before(name, "-cu1"); };
        const bool same_framework =
            framework_of(package.name) != Framework::none && framework_of(package.name) == framework_of(other.name);
        return same_framework || (package.name.starts_with("nvidia-") && stem(package.name) == stem(other.name));
    });
}

/// Those that are gone, and those that are there but may have lost files to the change.
Packages wheels_to_put_back(const Packages& before, const Packages& now) {
    Packages wanted = only_in(before, now, false);
    Packages changed = only_in(now, before, false);
    append(changed, wanted);
    for (const auto& kept : only_in(before, wanted, false)) {
        if (may_share_files(kept, changed)) wanted.push_back(kept);
    }
    return wanted;
}

struct Steps {
    Commands download;
    Commands remove;
    Commands install;
};

void undo_wheels(const Packages& before, const Packages& now, const Destination& to, const Preferences& preferences,
                 Steps& steps) {
    const Packages wanted = wheels_to_put_back(before, now);
    Packages removed = only_in(now, before, false);
    std::ranges::copy_if(wanted, std::back_inserter(removed),
                         [&](const Installed& package) { return includes(now, package); });
    const bool is_uv = to.installer == Installer::uv;
    const auto command = [&](const char* verb) { return pip_words(to.installer, to.python, verb); };
    // pip cannot go on without itself.
    std::erase_if(removed, [](const Installed& package) { return package.name == "pip"; });
    if (!removed.empty())
        steps.remove.push_back(run(command("uninstall"), is_uv ? Words{} : Words{"--yes"}, names_of(removed)));
    for (auto [index, requirements] : by_index(wanted, preferences)) {
        requirements.emplace_back("--no-deps");
        const Words address = index.empty() ? Words{} : index_words(to.installer, index);
        steps.download.push_back(run(command(is_uv ? "install" : "download"), requirements, address));
        append(steps.download.back().words, {is_uv ? "--target" : "--dest", kDownloadFolder});
        steps.install.push_back(run(command("install"), requirements,
                                    is_uv ? address : Words{"--no-index", "--find-links", kDownloadFolder}));
        if (to.user_site) steps.install.back().words.emplace_back("--user");
    }
    if (!wanted.empty()) steps.install.push_back({Command::Kind::remove_folder, {kDownloadFolder}});
}

void undo_conda(const Packages& before, const Packages& now, const Python& python, Steps& steps) {
    const Words place{"--yes", "--prefix", python.prefix};
    const auto wanted = only_in(before, now, true);
    auto added = names_of(only_in(now, before, true));
    std::erase_if(added, [&](const std::string& name) { return includes(names_of(wanted), name); });
    if (!added.empty()) steps.remove.push_back(run({python.conda_tool, "remove", "--force"}, place, added));
    if (wanted.empty()) return;
    Words specs{"--no-deps"};
    Words channels;
    for (const auto& package : wanted) {
        specs.push_back(package.name + "=" + package.version + "=" + package.build);
        if (!package.channel.empty())
            add_once(channels, package.channel == "main" ? std::string("defaults") : package.channel);
    }
    for (const auto& channel : channels) append(specs, {"--channel", channel});
    steps.install.insert(steps.install.begin(), run({python.conda_tool, "install"}, place, specs));
    steps.download.push_back(run(steps.install.front().words, {"--download-only"}));
}

bool runs_the_installer(const Command& command, const Python& python) {
    const auto& words = command.words;
    const auto starts = [&](const Words& start) {
        return words.size() > start.size() && std::equal(start.begin(), start.end(), words.begin());
    };
    if (command.kind == Command::Kind::remove_folder) return words.front() == kDownloadFolder;
    if (command.kind == Command::Kind::set) return words.front() == "CONDA_OVERRIDE_CUDA";
    return command.kind == Command::Kind::run &&
           (starts({python.executable, "-m"}) ? words[2] == "pip" || words[2] == "ensurepip"
                                              : (starts({"uv", "pip"}) && includes(words, python.executable)) ||
                                                    (starts({python.conda_tool}) && includes(words, python.prefix)));
}

}  // namespace

Fix undo_fix(const Packages& before, const Packages& now, const Situation& situation, const Preferences& preferences) {
    Steps steps;
    undo_wheels(before, now, destination_for(situation, preferences), preferences, steps);
    undo_conda(before, now, *situation.facts.python, steps);
    Fix fix{.summary = msg("put back the packages that were here before the last fix"), .commands = steps.download};
    append(fix.commands, steps.remove);
    append(fix.commands, steps.install);
    use_addresses(fix, preferences);
    return fix;
}

Message reason_to_leave(const Fix& fix, const Situation& situation) {
    const Python python = situation.facts.python.value_or();
    const Package* framework = situation.framework;
    const bool is_users = framework != nullptr && framework->site == Site::user;
    const bool is_systems = python.kind == Python::Kind::standalone &&
                            (python.prefix.starts_with("/usr") || python.prefix == "/") && !is_users;
    if (python.project) return msg("a lock file owns this environment, and cuwhy does not change a project's files");
    if (python.externally_managed || is_systems) return msg("this Python belongs to the system");
    const bool installs = std::ranges::any_of(fix.commands, &Command::installs);
    if (!installs ||
        !std::ranges::all_of(fix.commands, [&](const Command& command) { return runs_the_installer(command, python); }))
        return msg("cuwhy only runs this environment's installer, and this takes more");
    // An installer can bring back only what an index has.
    const Package* torch = situation.torch;
    const bool is_own_build = torch != nullptr && torch->version &&
                              (torch->site == Site::editable || torch->version->is_prerelease() ||
                               (!torch->version->local().empty() && torch->variant().empty()));
    const bool replaces_torch = std::ranges::find(fix.install, "torch", &Install::package) != fix.install.end();
    return is_own_build && replaces_torch ? msg("this PyTorch is on no index, so the change could not be undone")
                                          : Message{};
}

}  // namespace cuwhy::remedy
