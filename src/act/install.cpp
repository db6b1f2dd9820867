#include "act/install.h"

#include <algorithm>

#include "act/folders.h"
#include "base/path.h"

namespace cuwhy::act {

Ending install(const std::vector<Command>& commands, const std::string& download_folder, const std::string& scratch) {
    make_folder(scratch);
    const PrivateFolder folder(path::join(scratch, "download-"));
    Variables variables;
    Ending ending;
    for (const auto& command : commands) {
        auto words = command.words;
        std::ranges::replace(words, download_folder, folder.path());
        if (command.kind == Command::Kind::set) variables[words.front()] = words.back();
        if (command.kind == Command::Kind::run) ending = run(words, variables, nullptr, Output::to_error);
        if (ending.failed() || ending.interrupted) break;
    }
    return ending;
}

}  // namespace cuwhy::act
