#pragma once

#include <cstdint>

#include "model/facts.h"
#include "model/finding.h"
#include "model/syntax.h"

/// What a project's files ask an installer for.
namespace cuwhy {

/// Something as it stands in a line, so that the line can be corrected.
struct Written {
    std::string text;
    Location place;
};

struct Demand {
    std::string name;
    std::vector<std::string> extras;
    VersionRange range;
    /// Without its marker. For Poetry, only the version.
    Written written;
    /// When it applies, as PEP 508 says it.
    std::string marker;
    /// The one index that it is tied to.
    std::optional<Written> index;
    /// A folder, a repository or a variable stands for its version.
    bool is_opaque = false;
    std::string conda_build;
};

/// An option of pip or uv, as it is spelled on a command line.
struct InstallOption {
    /// A requirements file, or the settings of a project.
    enum class From : uint8_t { variable, command, file };

    std::string name;
    Written value;
    From from = From::command;
};

/// One run of an installer.
struct InstallStep {
    enum class Tool : uint8_t { pip, uv, poetry, conda, lock };
    /// uv's ways among several indexes. The other installers take the best match.
    enum class Strategy : uint8_t { first_index, first_match, best_match };

    Tool tool = Tool::pip;
    std::vector<Demand> demands;
    std::vector<Demand> constraints;
    /// In the order of reading. lint/options.h works out what they do to the fields below.
    std::vector<InstallOption> options;
    /// In the place of PyPI.
    std::optional<Written> index;
    /// Beside it: indexes and pages of links; for conda, the channels.
    std::vector<Written> other_indexes;
    Strategy strategy = Strategy::best_match;
    /// It may pass over the newest release that is admitted.
    bool may_choose_older = false;
    bool without_dependencies = false;
    bool upgrades = false;
    /// A shell decides whether it runs.
    bool is_conditional = false;
};

struct Image {
    Written written;
    /// It refuses to start under a driver for an older CUDA than this.
    std::optional<Version> required_cuda;
    /// The PyTorch in it.
    std::optional<Version> torch;
    std::optional<Version> torch_cuda;
    /// Otherwise it may have packages, or settings for pip.
    bool is_known = false;
};

/// One environment that the files describe.
struct Recipe {
    enum class Kind : uint8_t { requirements, pyproject, lock, conda, dockerfile };

    Kind kind = Kind::requirements;
    std::string file;
    /// An extra, a stage or a service.
    std::string part;
    /// The user chooses one of the options of a file.
    bool is_option = false;
    std::optional<Version> python;
    std::optional<Image> image;
    /// The image is only built from, and never started.
    bool is_intermediate = false;
    std::vector<InstallStep> steps;
    /// The line of a Compose service that is given no GPU.
    std::optional<Location> service_without_gpu;
};

/// `[tool.cuwhy]`
struct ProjectSettings {
    std::vector<std::string> gpus;
    std::optional<std::string> driver;
    std::vector<std::string> ignored;
    std::optional<Location> place;
};

struct ProjectFiles {
    std::vector<Recipe> recipes;
    /// Of every file that was read.
    std::map<std::string, std::vector<std::string>> lines;
    ProjectSettings settings;
    std::vector<Unknown> unread;
};

/// "file:line: why"
}  // namespace cuwhy
