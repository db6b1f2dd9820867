#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace cuwhy::act {

/// How a command ended.
struct Ending {
    int status = 0;
    /// Not zero when a signal ended it.
    int signal = 0;
    /// The user or a scheduler stopped it, so there is nothing to explain.
    bool interrupted = false;
    /// Why it could not be started at all.
    std::string not_started;

    [[nodiscard]] bool failed() const { return status != 0 || signal != 0; }
};

using Variables = std::map<std::string, std::string>;

/// Where the command's standard output goes: to ours, or out of the way of a report.
enum class Output : uint8_t { as_usual, to_error };

/// Runs a command as the shell would, and shows `watch` a copy of what it writes to standard error.
Ending run(const std::vector<std::string>& command, const Variables& variables,
           const std::function<void(std::string_view)>& watch, Output output = Output::as_usual);

/// Ends this process by the signal that ended the command; otherwise returns its status.
int pass_on(const Ending& ending);

}  // namespace cuwhy::act
