#pragma once

#include <functional>
#include <string>
#include <vector>

namespace cuwhy::text {

/// Passes a text's lines on. Of a notebook's file it passes only what the cells printed: their code, their prose and
/// their pictures are no evidence.
class NotebookOutputs {
public:
    using LineHandler = std::function<void(std::string_view line, size_t number)>;

    explicit NotebookOutputs(LineHandler handler) : handler_(std::move(handler)) {}

    void add(std::string_view line, size_t number);
    [[nodiscard]] bool is_notebook() const { return state_ == State::notebook; }

private:
    enum class State : uint8_t { at_start, after_brace, notebook, other };

    void decide(std::string_view line, size_t number);
    void read(std::string_view json, size_t number);
    void read_string(std::string_view& json, size_t number);
    [[nodiscard]] bool is_in_output() const;

    LineHandler handler_;
    State state_ = State::at_start;
    /// For each object that is open, the key that is being read. Those nested too deep to matter are only counted.
    std::vector<std::string> keys_;
    size_t too_deep_ = 0;
    std::string last_string_;
    bool is_in_string_ = false;
};

}  // namespace cuwhy::text
