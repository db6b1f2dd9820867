#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

/// For the files whose names end in _posix.cpp.
namespace cuwhy {

/// After a read or a write that failed. Whoever started cuwhy may have made the descriptor one that does not wait;
/// then this waits for `events`, as poll names them.
bool may_try_again(int descriptor, short events);

/// False, with errno set, when the descriptor does not take it all.
bool write_all(int descriptor, std::string_view data);

/// The end to read and the end to write, or -1. Neither is a standard stream, nor passes to another program.
std::array<int, 2> open_pipe();

/// Replaces this process by a command, looked up on PATH. It returns only on failure, with errno set.
void execute(std::vector<std::string> command);

}  // namespace cuwhy
