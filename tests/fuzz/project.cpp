#include "project/project.h"

#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

/// Requirements, pyproject, locks, conda, Compose and Dockerfiles, with their shell lines and markers.
void fuzz_project(const std::string& input) {
    render_report(engine::lint(project::read_project(project::FilesInMemory(files_in(input))), old_gpu()));
}

const FuzzTarget kProjectTarget("project", fuzz_project);

}  // namespace
}  // namespace cuwhy::fuzz
