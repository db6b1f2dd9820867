#include "remedy/undo_fix.h"

#include "base/text.h"
#include "remedy/addresses.h"

namespace cuwhy::remedy {
namespace {

InstalledList of_kind(InstalledList packages, bool is_conda) {
    std::erase_if(packages, [&](const Installed& package) { return package.is_conda != is_conda; });
    return packages;
}

/// For each index, what comes from it. Only PyTorch's has versions with a tag.
std::map<std::string, Words> by_index(const InstalledList& packages, const Preferences& preferences) {
    const auto index = preferences.index_of(*catalog::built_in_package("torch"));
    std::map<std::string, Words> lists;
    for (const auto& package : packages) {
        const auto tag = std::string(after(package.version, "+"));
        lists[tag.empty() ? "" : index + "/" + tag].push_back(package.name + "==" + package.version);
    }
    return lists;
}

struct Steps {
    Commands download;
    Commands remove;
    Commands install;
};

void undo_wheels(const Exchange& exchange, const Contents& now, const Destination& to, const Preferences& preferences,
                 Steps& steps) {
    const bool is_uv = to.installer == Installer::uv;
    const auto command = [&](const char* verb) { return pip_words(to.installer, to.python, verb); };
    Words removed;
    for (const auto& package : of_kind(exchange.before, false)) {
        const auto half = now.half_written.find(package.name);
        const bool is_whole = half == now.half_written.end();
        if (is_whole || half->second.lists_its_files) removed.push_back(package.name);
        if (!is_whole) steps.remove.push_back({Command::Kind::remove_folder, {half->second.folder}});
    }
    for (const auto& [name, folder] : now.strays) {
        if (namesake(exchange.after, {.name = name})) steps.remove.push_back({Command::Kind::remove_folder, {folder}});
    }
    if (!removed.empty())
        steps.remove.insert(steps.remove.begin(), run(command("uninstall"), is_uv ? Words{} : Words{"--yes"}, removed));

    for (auto [index, requirements] : by_index(of_kind(exchange.after, false), preferences)) {
        requirements.emplace_back("--no-deps");
        const Words address = index.empty() ? Words{} : index_words(to.installer, index);
        auto install = run(command("install"), requirements,
                           is_uv ? address : Words{"--no-index", "--find-links", kDownloadFolder});
        if (is_uv) {
            steps.download.push_back(uv_download(install));
        } else {
            append(requirements, address);
            steps.download.push_back(run(command("download"), requirements, {"--dest", kDownloadFolder}));
            // pip would be content with a copy that lies elsewhere on the search path.
            install.words.emplace_back("--ignore-installed");
        }
        if (to.user_site) install.words.emplace_back("--user");
        steps.install.push_back(std::move(install));
    }
}

void undo_conda(const Exchange& exchange, const Python& python, Steps& steps) {
    const Words place{"--yes", "--prefix", python.prefix};
    const auto wanted = of_kind(exchange.after, true);
    Words added;
    for (const auto& package : of_kind(exchange.before, true)) {
        if (!namesake(wanted, package)) added.push_back(package.name);
    }
    if (!added.empty()) steps.remove.push_back(run({python.conda_tool, "remove", "--force"}, place, added));
    if (wanted.empty()) return;

    Words specs{"--no-deps"};
    Words channels;
    for (const auto& package : wanted) {
        if (includes(exchange.before, package)) add_once(specs, std::string("--force-reinstall"));
        specs.push_back(package.name + "=" + package.version + "=" + package.build);
        if (!package.channel.empty())
            add_once(channels, package.channel == "main" ? std::string("defaults") : package.channel);
    }
    for (const auto& channel : channels) append(specs, {"--channel", channel});
    steps.install.insert(steps.install.begin(), run({python.conda_tool, "install"}, place, specs));
    steps.download.push_back(run(steps.install.front().words, {"--download-only"}));
}

}  // namespace

Fix undo_fix(const Exchange& exchange, const Contents& now, const Python& python, const Destination& to,
             const Preferences& preferences) {
    Steps steps;
    undo_wheels(exchange, now, to, preferences, steps);
    undo_conda(exchange, python, steps);
    append(steps.remove, std::move(steps.install));
    Fix fix{.summary = msg("take back what the last fix changed"),
            .commands = with_downloads(std::move(steps.download), std::move(steps.remove))};
    use_addresses(fix, preferences);
    return fix;
}

}  // namespace cuwhy::remedy
