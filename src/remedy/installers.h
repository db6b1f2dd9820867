#pragma once

#include "diagnose/commands.h"
#include "remedy/wheels.h"

/// The commands of each installer. Each list has the downloads before the removals, so a broken connection leaves
/// the old install whole.
namespace cuwhy::remedy {

using Commands = std::vector<Command>;
using diagnose::index_words;
using diagnose::pip_words;

/// Where wheels go, and by which tool.
struct Destination {
    /// Its tool keeps a lock file, which it chooses the versions for.
    [[nodiscard]] bool is_locked() const { return project || installer == Installer::poetry; }

    Installer installer = Installer::pip;
    std::string python;
    /// The uv or Poetry project that owns the environment.
    std::optional<Project> project;
    bool user_site = false;
    bool lacks_pip = false;
};

Command run(Words first, const Words& second = {}, const Words& third = {});

/// `downloads` fill the download folder, and `changes` may use it.
Commands with_downloads(Commands downloads, Commands changes);
/// uv has no download command, but keeps in its cache what it installs elsewhere.
Command uv_download(const Command& install);

/// `removals` come with the first batch, and take away what the installer itself cannot replace.
Commands wheel_commands(const std::vector<WheelBatch>& batches, const Destination& to, Commands removals = {});

Command conda_install(const Words& arguments, const Situation& situation);
/// For the selection's PyTorch and its companions.
Commands conda_commands(const Selection& selection, const Situation& situation);
/// For those of them that conda installed, and that pip is about to replace.
Commands conda_removals(const Selection& selection, const Situation& situation);

}  // namespace cuwhy::remedy
