#include "project/project.h"

#include "fuzz.h"
#include "lint/lint.h"

namespace cuwhy::fuzz {
namespace {

/// Requirements, pyproject, locks, conda, Compose and Dockerfiles, with their shell lines and markers.
void fuzz_project(const std::string& input) {
    const MemoryHost host(files_in(input));
    const auto files = project::read_project(host, {"."});
    const auto& session = old_gpu();
    auto [findings, answer] = lint::judge(files, session.supposed(), session.catalog(), session.preferences());
    render_report({std::move(findings), session.supposed(), std::move(answer)});
}

const FuzzTarget kProjectTarget("project", fuzz_project);

}  // namespace
}  // namespace cuwhy::fuzz
