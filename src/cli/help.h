#pragma once

#include "cli/command.h"

namespace cuwhy::cli {

std::string general_help();
std::string command_help(const CommandSpec& command);
/// In the `man` macros of troff.
std::string man_page();

}  // namespace cuwhy::cli
