#pragma once

#include <functional>
#include <set>

#include "project/limits.h"
#include "project/project.h"

/// One reader for each kind of project file, and what they share.
namespace cuwhy::project {

class ProjectReader {
public:
    explicit ProjectReader(const Files& source) : tree(&source) {}

    /// As UTF-8, with plain line ends. Throws InputError when it cannot be read.
    std::string text_of(const std::string& file);
    void note_unknown(const Location& place, Message why);
    /// Replaces the variables that are known, and leaves the others as they stand.
    std::string expand(const Written& written, const BuildArguments& variables);

    const Files* tree;
    ProjectFiles found;
    Allowance allowance;
    /// The files that another has taken in, and that are judged as a part of it.
    std::set<std::string> included;
};

using Words = std::vector<Written>;

/// `torch[extra]>=2; marker`, a wheel's address, or a path. Nothing when it is none of them.
std::optional<Demand> parse_demand(const Written& written);
/// `pytorch::pytorch=2.1.0=*cuda*`
void take_conda_demand(ProjectReader& reader, const Written& written, InstallStep& step);

/// Where a file that pip is told to read is. Empty when that cannot be told.
using FileFinder = std::function<std::string(const Written&)>;
/// The words after `pip install`, or those of a line of options.
void take_pip_words(ProjectReader& reader, const Words& words, const FileFinder& find, InstallStep& step);
/// One whole line of a requirements file.
void take_requirement_line(ProjectReader& reader, const Written& line, InstallStep& step);

struct DockerBuild {
    std::string file;
    /// The folder that COPY takes files from.
    std::string context;
    BuildArguments arguments;
    std::string target;
};

Image image_named(const Written& name);

struct ShellLine {
    std::string text;
    int number = 0;
};
/// Those of one RUN instruction. `python` is set where a command names its version.
std::vector<InstallStep> installs_in(ProjectReader& reader, const std::string& file,
                                     const std::vector<ShellLine>& script, BuildArguments variables,
                                     const FileFinder& find, std::optional<Version>& python);

std::vector<Recipe> read_requirements(ProjectReader& reader, const std::string& file);
std::vector<Recipe> read_pyproject(ProjectReader& reader, const std::string& file);
std::vector<Recipe> read_lock(ProjectReader& reader, const std::string& file);
std::vector<Recipe> read_dockerfile(ProjectReader& reader, const DockerBuild& build);
/// A Compose file or a conda environment, by its content.
std::vector<Recipe> read_yaml(ProjectReader& reader, const std::string& file);

}  // namespace cuwhy::project
