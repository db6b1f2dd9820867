#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <list>
#include <system_error>

#include "act/relay_posix.h"
#include "act/run.h"
#include "act/signals_posix.h"
#include "base/posix.h"

namespace cuwhy::act {
namespace {

constexpr int kNotFound = 127;
constexpr int kNotRunnable = 126;

using Relays = std::list<Relay>;

/// What the command gets as its standard output and its standard error.
struct Wiring {
    int output = STDOUT_FILENO;
    int error = STDERR_FILENO;
    /// Standard output is a file, which had this size. A program may seek in it, so it is read afterwards.
    std::optional<off_t> file_size;
};

Wiring wire(const Streams& streams, Relays& relays) {
    Wiring wiring;
    struct stat output{};
    struct stat error{};
    const bool has_output = fstat(STDOUT_FILENO, &output) == 0;
    const bool has_error = fstat(STDERR_FILENO, &error) == 0;
    if (streams.on_error)
        wiring.error = relays.emplace_back(has_error ? STDERR_FILENO : Relay::kNowhere, streams.on_error).theirs();
    const bool is_one_place = has_output && has_error && output.st_dev == error.st_dev && output.st_ino == error.st_ino;
    if (streams.output == Output::only_watched) {
        wiring.output = relays.emplace_back(Relay::kNowhere, streams.on_output).theirs();
    } else if (streams.output == Output::to_error || is_one_place) {
        wiring.output = wiring.error;
    } else if (streams.on_output && (S_ISFIFO(output.st_mode) || isatty(STDOUT_FILENO) != 0)) {
        wiring.output = relays.emplace_back(STDOUT_FILENO, streams.on_output).theirs();
    } else if (streams.on_output && S_ISREG(output.st_mode)) {
        wiring.file_size = output.st_size;
    }
    return wiring;
}

void read_back(off_t old_size, const Watch& watch) {
    constexpr std::streamoff kMost = 1 << 20;
    std::ifstream file("/proc/self/fd/1", std::ios::binary | std::ios::ate);
    const std::streamoff size = file.tellg();
    // A program tells of its device as it starts, and of its failure as it ends.
    for (const auto start : {std::streamoff{old_size}, std::max(old_size + kMost, size - kMost)}) {
        if (start >= size) return;
        std::string part(static_cast<size_t>(std::min(kMost, size - start)), '\0');
        part.resize(static_cast<size_t>(file.seekg(start).read(part.data(), std::ssize(part)).gcount()));
        watch(part);
    }
}

/// A reader that has gone must not end this process before the command.
class BrokenPipes {
public:
    BrokenPipes() : previous_(std::signal(SIGPIPE, SIG_IGN)) {}
    BrokenPipes(const BrokenPipes&) = delete;
    BrokenPipes& operator=(const BrokenPipes&) = delete;
    ~BrokenPipes() { restore(); }
    void restore() const { std::signal(SIGPIPE, previous_); }

private:
    void (*previous_)(int);
};

/// Whoever kills this process means the command, which it stands for.
void end_with_parent() {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}

[[noreturn]] void become(std::vector<std::string> command, const Variables& variables, const Wiring& wiring,
                         int failure_pipe) {
    dup2(wiring.output, STDOUT_FILENO);
    dup2(wiring.error, STDERR_FILENO);
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
    execute(std::move(command));
    write_all(failure_pipe, std::to_string(errno));
    _exit(kNotFound);
}

/// Waits for a relay to be ready, or for `other` to be readable. False when the time passed.
bool relay_some(Relays& relays, int patience_ms, int other = -1) {
    std::vector<pollfd> waiting;
    for (const auto& relay : relays) waiting.push_back(relay.interest());
    waiting.push_back({.fd = other, .events = POLLIN, .revents = 0});
    const int ready = poll(waiting.data(), waiting.size(), patience_ms);
    auto state = waiting.begin();
    for (auto& relay : relays) {
        if (state++->revents != 0) {
            relay.step();
        } else {
            relay.match_terminals();
        }
    }
    return ready != 0;
}

/// The command has ended, but may have left a process behind that still writes. That must neither hold cuwhy up
/// nor lose its streams, so a small process stays to copy for it.
void drain(Relays& relays) {
    constexpr int kMostReads = 64;
    constexpr int kQuietMs = 20;
    const auto is_open = [&] { return std::ranges::any_of(relays, &Relay::is_open); };
    for (int reads = 0;; ++reads) {
        for (auto& relay : relays) {
            for (pollfd ready = relay.interest(); relay.has_pending(); relay.step()) poll(&ready, 1, -1);
        }
        if (reads == kMostReads || !is_open() || !relay_some(relays, kQuietMs)) break;
    }
    if (!is_open() || fork() != 0) return;
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (std::ranges::none_of(relays, [&](const Relay& one) { return one.is_open() && one.stream() == stream; }))
            close(stream);
    }
    for (auto& relay : relays) relay.stop_watching();
    while (is_open()) relay_some(relays, -1);
    _exit(0);
}

Ending wait_for(pid_t child, Relays& relays, Signals& signals) {
    // A terminal's modes can change with nothing written.
    constexpr int kTickMs = 200;
    int status = 0;
    signals.pass_to(child);
    while (waitpid(child, &status, WNOHANG) != child) {
        relay_some(relays, kTickMs, signals.descriptor());
        signals.handle();
    }
    signals.pass_to(0);
    signals.handle();
    return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
            .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
            .interrupted = signals.interrupted()};
}

Ending not_started(int error) {
    return {.status = error == ENOENT ? kNotFound : kNotRunnable,
            .not_started = std::generic_category().message(error)};
}

}  // namespace

Ending run(const std::vector<std::string>& command, const Variables& variables, const Streams& streams) {
    const BrokenPipes broken_pipes;
    std::optional<Signals> signals(std::in_place);
    Relays relays;
    const Wiring wiring = wire(streams, relays);
    const auto [failure_in, failure_out] = open_pipe();
    const pid_t child = std::min({wiring.output, wiring.error, failure_in}) < 0 ? -1 : fork();
    if (child < 0) return not_started(errno);
    if (child == 0) {
        // An installer is better left to finish.
        if (streams.output == Output::as_usual) end_with_parent();
        broken_pipes.restore();
        signals->restore();
        become(command, variables, wiring, failure_out);
    }
    for (auto& relay : relays) relay.close_theirs();
    close(failure_out);
    std::array<char, 16> failure{};
    const int error = read(failure_in, failure.data(), failure.size() - 1) > 0 ? std::stoi(failure.data()) : 0;
    close(failure_in);

    const Ending ending = wait_for(child, relays, *signals);
    signals.reset();
    drain(relays);
    if (wiring.file_size) read_back(*wiring.file_size, streams.on_output);
    return error == 0 ? ending : not_started(error);
}

int pass_on(const Ending& ending) {
    constexpr int kSignalBase = 128;
    if (ending.signal == 0) return ending.status;
    // The command has left its own core file, if any.
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(ending.signal, SIG_DFL);
    std::raise(ending.signal);
    return kSignalBase + ending.signal;
}

}  // namespace cuwhy::act
