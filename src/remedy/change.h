#pragma once

#include <cstdint>

#include "remedy/selection.h"
#include "resolve/situation.h"

namespace cuwhy::remedy {

using resolve::Situation;
using By = catalog::Repair::By;

/// Made in the working folder, and removed by the last command.
constexpr const char* kDownloadFolder = "cuwhy-wheels";

/// What the user said about commands.
struct Preferences {
    /// Lines for a file, in the place of commands.
    enum class Form : uint8_t { commands, requirements, pyproject, dockerfile };

    /// The user's mirror of a package's index, or else that index.
    [[nodiscard]] std::string index_of(const catalog::PackageFile& package) const;

    std::optional<Installer> installer;
    Form form = Form::commands;
    /// By the name of the package. An empty one is none.
    std::map<std::string, std::string> mirrors;
    /// Empty for the installer's own.
    std::string pypi_index;
    std::string conda_channel;
    /// The folders that commands make in the working folder. Where that can be seen, these are names that it lacks.
    std::string download_folder{kDownloadFolder};
    std::string new_environment = "torch-env";
};

/// Something that could be done to a machine. It is tried on a copy of the facts before it is offered.
struct Change {
    /// For CUDA_VISIBLE_DEVICES; an empty list removes the variable.
    std::optional<std::vector<std::string>> visible_devices;
    std::optional<Selection> selection;
    /// The selection goes into a new environment with this Python.
    std::optional<Version> new_python;
    std::optional<int> driver_branch;

    /// Null unless it installs one.
    [[nodiscard]] const Build* torch() const { return selection ? selection->torch() : nullptr; }
};

/// A build, or one of its companions, as it would be read once it is installed.
Package package_from(const Install& install, const Build& build);

/// The facts as they would be afterwards. An install puts the catalog's row in the package's place.
Facts apply(const Change& change, Facts facts);

}  // namespace cuwhy::remedy
