#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

using Clock = std::chrono::steady_clock;

/// A process that may hang or crash without harm to this one. It ends when this object or this process does.
class Child {
public:
    using Send = std::function<void(std::string_view)>;

    struct Task {
        const char* name;
        void (*work)(const Send& send, int argument);
    };

    /// Runs a task in another process of this program. What it sends arrives at once, so a later hang loses nothing.
    static Child call(Task task, int argument = 0);
    /// Without fork, `call` starts this program again. In that process, this does the task and never returns.
    static void serve(const std::vector<std::string>& arguments, std::initializer_list<Task> tasks);
    /// Runs a program, given by its path, and collects its standard output.
    static Child run(const std::vector<std::string>& command);

    Child(Child&& other) noexcept;
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    Child& operator=(Child&&) = delete;
    ~Child();

    /// Collects output. False if the child had not finished by the deadline.
    bool wait_until(Clock::time_point deadline);
    [[nodiscard]] const std::string& output() const { return output_; }
    [[nodiscard]] bool started() const { return process_ != nullptr; }

private:
    static constexpr size_t kMostOutput = 1U << 20U;
    /// The system's own handles.
    struct Process;

    explicit Child(std::unique_ptr<Process> process);

    std::unique_ptr<Process> process_;
    std::string output_;
};

}  // namespace cuwhy
