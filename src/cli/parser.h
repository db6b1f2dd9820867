#pragma once

#include "cli/command.h"

namespace cuwhy::cli {

struct Invocation {
    /// Null when help or the version was asked for; `text` then has it.
    const CommandSpec* command = nullptr;
    Options options;
    std::string text;
};

/// The first command is the default. Throws InputError for wrong usage.
Invocation parse_command_line(const std::vector<CommandSpec>& commands, std::vector<std::string> arguments);

}  // namespace cuwhy::cli
