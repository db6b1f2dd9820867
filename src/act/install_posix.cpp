#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "act/install.h"
#include "base/error.h"

namespace cuwhy::act {

void make_folder(const std::string& path) {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) throw InputError(msg("{path}: {why}", {{"path", path}, {"why", error.message()}}));
}

Ending install(const std::vector<Command>& commands, const std::string& download_folder, const std::string& scratch) {
    make_folder(scratch);
    std::string folder = scratch + "/download-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) return {.status = 1, .not_started = std::generic_category().message(errno)};
    // Standard output is the report's.
    const int output = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    Variables variables;
    Ending ending;
    for (const auto& command : commands) {
        auto words = command.words;
        std::ranges::replace(words, download_folder, folder);
        if (command.kind == Command::Kind::set) variables[words.front()] = words.back();
        if (command.kind == Command::Kind::run) ending = run(words, variables, nullptr);
        if (ending.failed() || ending.interrupted) break;
    }
    dup2(output, STDOUT_FILENO);
    close(output);
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
    return ending;
}

}  // namespace cuwhy::act
