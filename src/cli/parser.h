#pragma once

#include "cli/command.h"

namespace cuwhy::cli {

struct Invocation {
    /// Null when help or the version was asked for; `text` then has it.
    const CommandSpec* command = nullptr;
    Options options;
    std::string text;
};

/// It also chooses the language. Throws InputError for wrong usage.
Invocation parse_command_line(std::vector<std::string> arguments, const Host& host);

}  // namespace cuwhy::cli
