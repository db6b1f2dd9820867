#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

using Clock = std::chrono::steady_clock;

/// False, with errno set, when the descriptor does not take it all.
bool write_all(int descriptor, std::string_view data);

/// The end to read and the end to write, or -1. Neither is a standard stream, nor passes to another program.
std::array<int, 2> open_pipe();

/// Replaces this process by a command, looked up on PATH. It returns only on failure, with errno set.
void execute(std::vector<std::string> command);

/// A process that may hang or crash without harm to this one. It ends when this object or this process does.
class Child {
public:
    using Send = std::function<void(std::string_view)>;

    /// Runs `work` in a copy of this process. What it sends arrives at once, so a later hang loses nothing.
    static Child call(const std::function<void(const Send&)>& work);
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
    [[nodiscard]] bool started() const { return id_ > 0; }

private:
    Child() = default;
    static Child start(const std::function<void(int pipe)>& body);

    int id_ = -1;
    int pipe_ = -1;
    std::string output_;
};

}  // namespace cuwhy
