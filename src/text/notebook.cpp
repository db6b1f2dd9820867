#include "text/notebook.h"

#include <array>

#include "base/text.h"
#include "model/json_scan.h"

namespace cuwhy::text {
namespace {

constexpr size_t kDeepestOutput = 8;
constexpr size_t kLongestKey = 32;

bool opens_a_notebook(std::string_view after_brace) {
    const auto start = trim(after_brace).substr(0, 200);
    return start.starts_with("\"cells\"") || start.starts_with("\"nbformat") ||
           (start.starts_with("\"metadata\"") && contains(start, "kernelspec"));
}

/// That of the quote that ends a string, or npos.
size_t end_of_string(std::string_view json) {
    for (size_t at = json.find('"'); at != std::string_view::npos; at = json.find('"', at + 1)) {
        const auto content = json.substr(0, at);
        if ((at - (content.find_last_not_of('\\') + 1)) % 2 == 0) return at;
    }
    return std::string_view::npos;
}

}  // namespace

void NotebookOutputs::add(std::string_view line, size_t number) {
    if (state_ == State::other) {
        handler_(line, number);
    } else if (state_ == State::notebook) {
        read(line, number);
    } else {
        decide(line, number);
    }
}

void NotebookOutputs::decide(std::string_view line, size_t number) {
    auto rest = trim(line);
    if (state_ == State::at_start && rest.starts_with('{')) {
        state_ = State::after_brace;
        rest.remove_prefix(1);
    }
    if (rest.empty()) return;
    if (state_ == State::after_brace && opens_a_notebook(rest)) {
        state_ = State::notebook;
        keys_.emplace_back();
        read(rest, number);
    } else {
        state_ = State::other;
        handler_(line, number);
    }
}

bool NotebookOutputs::is_in_output() const {
    return too_deep_ == 0 && keys_.size() > 2 && keys_[1] == "outputs" &&
           includes(std::array{"text", "text/plain", "traceback"}, keys_.back());
}

void NotebookOutputs::read_string(std::string_view& json, size_t number) {
    const size_t end = end_of_string(json);
    auto content = json.substr(0, end);
    is_in_string_ = end == std::string_view::npos;
    json.remove_prefix(is_in_string_ ? json.size() : end + 1);
    last_string_ = content.substr(0, kLongestKey);
    const size_t next = json.find_first_not_of(' ');
    if (!is_in_output() || (next != std::string_view::npos && json[next] == ':')) return;
    const auto printed = take_json_string(content);
    for (const auto line : words(printed, "\r\n")) handler_(line, number);
}

void NotebookOutputs::read(std::string_view json, size_t number) {
    while (!json.empty()) {
        if (is_in_string_) {
            read_string(json, number);
            continue;
        }
        const char c = json.front();
        json.remove_prefix(1);
        is_in_string_ = c == '"';
        if (c == ':' && too_deep_ == 0 && !keys_.empty()) keys_.back() = last_string_;
        if (c == '{' && keys_.size() == kDeepestOutput) {
            ++too_deep_;
        } else if (c == '{') {
            keys_.emplace_back();
        } else if (c == '}' && too_deep_ > 0) {
            --too_deep_;
        } else if (c == '}' && !keys_.empty()) {
            keys_.pop_back();
        }
    }
}

}  // namespace cuwhy::text
