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
    [[nodiscard]] bool stopped_short() const { return failed() || interrupted; }
};

using Variables = std::map<std::string, std::string>;
using Watch = std::function<void(std::string_view)>;

/// Where the command's standard output goes: to ours, out of the way of a report, or only to its watcher.
enum class Output : uint8_t { as_usual, to_error, only_watched };

struct Streams {
    Output output = Output::as_usual;
    /// Gets a copy of standard error; with standard output in it, where the two go to one place.
    Watch on_error;
    /// Gets a copy of standard output, or of its start and end, where the command cannot tell that it is watched.
    Watch on_output;
};

/// Runs a command as the shell would.
Ending run(const std::vector<std::string>& command, const Variables& variables, const Streams& streams);

/// Ends this process by the signal that ended the command; otherwise returns its status.
int pass_on(const Ending& ending);

}  // namespace cuwhy::act
