#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "act/run.h"
#include "base/posix.h"

namespace cuwhy::act {
namespace {

constexpr std::array kForwarded{SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
constexpr int kNotFound = 127;
constexpr int kNotRunnable = 126;

// A signal handler can reach nothing else.
volatile sig_atomic_t child_id = 0;
volatile sig_atomic_t was_interrupted = 0;
volatile sig_atomic_t terminal_end = -1;

void copy_window_size() {
    winsize size{};
    if (terminal_end >= 0 && ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0) ioctl(terminal_end, TIOCSWINSZ, &size);
}

void on_signal(int number, siginfo_t* origin, void* /*context*/) {
    const int saved = errno;
    if (number == SIGWINCH) copy_window_size();
    if (number != SIGWINCH && number != SIGCHLD) {
        if (number != SIGUSR1 && number != SIGUSR2) was_interrupted = 1;
        // What the terminal sends, the command has had already.
        if (origin->si_pid != 0 && child_id > 0) kill(child_id, number);
    }
    errno = saved;
}

/// Sets the handlers, and puts back what was there.
class Handlers {
public:
    Handlers() {
        sigset_t blocked;
        sigemptyset(&blocked);
        struct sigaction action{};
        action.sa_sigaction = on_signal;
        action.sa_flags = SA_SIGINFO;
        for (const int number : kForwarded) {
            sigaction(number, nullptr, &previous_[number]);
            // Under nohup, a signal that is ignored stays so.
            if (previous_[number].sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
            sigaddset(&blocked, number);
        }
        for (const int number : {SIGWINCH, SIGCHLD}) sigaction(number, &action, &previous_[number]);
        action = {};
        action.sa_handler = SIG_IGN;
        sigaction(SIGPIPE, &action, &previous_[SIGPIPE]);
        // Until the child's id is known.
        sigprocmask(SIG_BLOCK, &blocked, &mask_);
    }
    Handlers(const Handlers&) = delete;
    Handlers& operator=(const Handlers&) = delete;
    ~Handlers() { restore(); }

    void unblock() const { sigprocmask(SIG_SETMASK, &mask_, nullptr); }
    void restore() const {
        for (const auto& [number, action] : previous_) sigaction(number, &action, nullptr);
        unblock();
    }

private:
    std::map<int, struct sigaction> previous_;
    sigset_t mask_{};
};

/// A terminal where the user has one, so that the command keeps its colours and progress bars; else a pipe.
std::array<int, 2> open_channel() {
    const int ours = isatty(STDERR_FILENO) == 0 ? -1 : posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ours >= 0 && grantpt(ours) == 0 && unlockpt(ours) == 0) {
        const int theirs = open(ptsname(ours), O_RDWR | O_NOCTTY | O_CLOEXEC);
        termios settings{};
        if (theirs >= 0 && tcgetattr(theirs, &settings) == 0) {
            // The real terminal translates line ends; this one must not do so too.
            settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);
            tcsetattr(theirs, TCSANOW, &settings);
            terminal_end = ours;
            copy_window_size();
            return {ours, theirs};
        }
    }
    return open_pipe();
}

[[noreturn]] void become(std::vector<std::string> command, const Variables& variables, int error_stream,
                         int failure_pipe) {
    dup2(error_stream, STDERR_FILENO);
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
    execute(std::move(command));
    write_all(failure_pipe, std::to_string(errno));
    _exit(kNotFound);
}

enum class Flow : uint8_t { data, quiet, closed };

Flow copy_some(int channel, int patience_ms, const std::function<void(std::string_view)>& watch) {
    pollfd waiting{.fd = channel, .events = POLLIN, .revents = 0};
    if (poll(&waiting, 1, patience_ms) <= 0) return Flow::quiet;
    std::array<char, 65536> block{};
    const auto count = read(channel, block.data(), block.size());
    if (count <= 0) return count < 0 && errno == EINTR ? Flow::quiet : Flow::closed;
    const std::string_view data(block.data(), static_cast<size_t>(count));
    write_all(STDERR_FILENO, data);
    if (watch) watch(data);
    return Flow::data;
}

/// The command has ended, but may have left a process behind that still writes. That must neither hold cuwhy up
/// nor lose its standard error, so a small process stays to copy for it.
void drain(int channel, const std::function<void(std::string_view)>& watch, const Handlers& handlers) {
    constexpr int kMostBlocks = 64;
    Flow flow = Flow::data;
    for (int block = 0; block < kMostBlocks && flow == Flow::data; ++block) flow = copy_some(channel, 20, watch);
    if (flow == Flow::closed || fork() != 0) return;
    handlers.restore();
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    while (copy_some(channel, -1, nullptr) != Flow::closed) {
    }
    _exit(0);
}

int wait_for(pid_t child, int channel, const std::function<void(std::string_view)>& watch, const Handlers& handlers) {
    int status = 0;
    Flow flow = Flow::quiet;
    while (waitpid(child, &status, flow == Flow::closed ? 0 : WNOHANG) != child) {
        if (flow != Flow::closed) flow = copy_some(channel, 200, watch);
    }
    child_id = 0;
    if (flow != Flow::closed) drain(channel, watch, handlers);
    return status;
}

}  // namespace

Ending run(const std::vector<std::string>& command, const Variables& variables,
           const std::function<void(std::string_view)>& watch, Output output) {
    const auto [ours, theirs] = open_channel();
    const auto [failure_in, failure_out] = open_pipe();
    const Handlers handlers;
    const pid_t child = ours < 0 || failure_in < 0 ? -1 : fork();
    if (child < 0) return {.status = kNotRunnable, .not_started = std::generic_category().message(errno)};
    if (child == 0) {
        handlers.restore();
        if (output == Output::to_error) dup2(STDERR_FILENO, STDOUT_FILENO);
        become(command, variables, theirs, failure_out);
    }
    child_id = child;
    close(theirs);
    close(failure_out);
    std::array<char, 16> failure{};
    const int error = read(failure_in, failure.data(), failure.size() - 1) > 0 ? std::stoi(failure.data()) : 0;
    handlers.unblock();

    const int status = wait_for(child, ours, watch, handlers);
    terminal_end = -1;
    close(ours);
    close(failure_in);
    if (error != 0)
        return {.status = error == ENOENT ? kNotFound : kNotRunnable,
                .not_started = std::generic_category().message(error)};
    return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
            .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
            .interrupted = was_interrupted != 0};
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
