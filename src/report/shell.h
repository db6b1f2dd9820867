#pragma once

#include <cstdint>

#include "model/finding.h"

namespace cuwhy::report {

enum class Shell : uint8_t { posix, fish, powershell, cmd };

/// One word, whatever is in it.
std::string quoted(std::string_view word, Shell shell);

/// On one line.
std::string command_line(const Command& command, Shell shell);

/// The line that runs what a command prints, in this shell itself.
std::string evaluated(const std::string& command, Shell shell);

/// Ready to paste: long commands are continued on further lines, and a failure stops the rest where the shell can.
std::vector<std::string> script_lines(const std::vector<Command>& commands, Shell shell, size_t width);

}  // namespace cuwhy::report
