#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <thread>
#include <utility>

#include "base/child.h"
#include "base/posix.h"

namespace cuwhy {
namespace {

using namespace std::chrono_literals;

/// What a child starts is in the child's process group, out of reach of Ctrl-C and of the kernel's signal to orphans.
/// So a signal that ends this process first ends those groups.
class Groups {
public:
    static void add(pid_t group) {
        for (const int number : kEndings) replace_handler(number, SIG_DFL, end_all);
        replace(0, group);
    }
    static void remove(pid_t group) { replace(group, 0); }
    /// In a child, they are its siblings.
    static void forget() {
        for (const int number : kEndings) replace_handler(number, end_all, SIG_DFL);
    }

private:
    static constexpr std::array kEndings{SIGINT, SIGQUIT, SIGTERM, SIGHUP};

    static void replace_handler(int number, void (*old)(int), void (*handler)(int)) {
        struct sigaction action{};
        if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == old) std::signal(number, handler);
    }
    static void replace(pid_t old, pid_t group) {
        const auto slot = std::ranges::find(groups, old, [](const auto& one) { return one.load(); });
        if (slot != groups.end()) *slot = group;
    }
    static void end_all(int number) {
        for (const pid_t group : groups) {
            if (group != 0) kill(-group, SIGKILL);
        }
        std::signal(number, SIG_DFL);
        std::raise(number);
    }

    static inline std::array<std::atomic<pid_t>, 256> groups{};
};

/// The child shares nothing with the user: no terminal, no core file, no life after its parent's.
void detach(pid_t parent) {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    if (getppid() != parent) _exit(1);
    Groups::forget();
    setpgid(0, 0);
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (dup2(nowhere, stream) < 0) close(stream);
    }
}

}  // namespace

bool may_try_again(int descriptor, short events) {
    if (errno != EAGAIN) return errno == EINTR;
    pollfd waiting{.fd = descriptor, .events = events, .revents = 0};
    return poll(&waiting, 1, -1) >= 0 || errno == EINTR;
}

bool write_all(int descriptor, std::string_view data) {
    while (!data.empty()) {
        const auto written = write(descriptor, data.data(), data.size());
        if (written < 0 && !may_try_again(descriptor, POLLOUT)) return false;
        if (written > 0) data.remove_prefix(static_cast<size_t>(written));
    }
    return true;
}

std::array<int, 2> open_pipe() {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) return {-1, -1};
    for (int& end : ends) close(std::exchange(end, fcntl(end, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
    return ends;
}

void execute(std::vector<std::string> command) {
    std::vector<char*> arguments;
    for (auto& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execvp(command.front().c_str(), arguments.data());
}

struct Child::Process {
    pid_t id = -1;
    int pipe = -1;

    static std::unique_ptr<Process> start(const std::function<void(int pipe)>& body) {
        const auto ends = open_pipe();
        if (ends[0] < 0) return nullptr;
        const pid_t parent = getpid();
        const pid_t id = fork();
        if (id == 0) {
            detach(parent);
            close(ends[0]);
            try {
                body(ends[1]);
            } catch (...) {
                _exit(1);
            }
            close(ends[1]);
            _exit(0);
        }
        close(ends[1]);
        if (id < 0) {
            close(ends[0]);
            return nullptr;
        }
        Groups::add(id);
        return std::make_unique<Process>(Process{id, ends[0]});
    }
};

Child Child::call(Task task, int argument) {
    return Child(Process::start(
        [&](int pipe) { task.work([pipe](std::string_view data) { write_all(pipe, data); }, argument); }));
}

void Child::serve(const std::vector<std::string>& /*arguments*/, std::initializer_list<Task> /*tasks*/) {}

Child Child::run(const std::vector<std::string>& command) {
    return Child(Process::start([&](int pipe) {
        dup2(pipe, STDOUT_FILENO);
        execute(command);
    }));
}

Child::Child(std::unique_ptr<Process> process) : process_(std::move(process)) {}
Child::Child(Child&& other) noexcept = default;

Child::~Child() {
    if (!process_) return;
    if (process_->pipe >= 0) close(process_->pipe);
    kill(-process_->id, SIGKILL);
    kill(process_->id, SIGKILL);
    Groups::remove(process_->id);
    // A process stuck inside a driver cannot be killed, so the wait has an end.
    const auto patience = Clock::now() + 50ms;
    while (waitpid(process_->id, nullptr, WNOHANG) == 0 && Clock::now() < patience) std::this_thread::sleep_for(100us);
}

bool Child::wait_until(Clock::time_point deadline) {
    while (process_ && process_->pipe >= 0) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
        pollfd waiting{.fd = process_->pipe, .events = POLLIN, .revents = 0};
        const int ready = poll(&waiting, 1, static_cast<int>(std::clamp(left, 0ms, 60'000ms).count()));
        if (ready <= 0) {
            if (Clock::now() >= deadline) return false;
            continue;
        }
        std::array<char, 4096> block{};
        const auto count = read(process_->pipe, block.data(), block.size());
        if (count < 0 && errno == EINTR) continue;
        if (count > 0) output_.append(block.data(), static_cast<size_t>(count));
        if (count <= 0 || output_.size() > kMostOutput) close(std::exchange(process_->pipe, -1));
    }
    return true;
}

}  // namespace cuwhy
