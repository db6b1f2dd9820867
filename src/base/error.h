#pragma once

#include <exception>

#include "base/message.h"

namespace cuwhy {

/// Wrong usage, or input that cannot be read. Uncaught, it ends the program with status 2.
class InputError : public std::exception {
public:
    explicit InputError(Message message, std::vector<std::string> choices = {})
        : message_(std::move(message)), choices_(std::move(choices)), text_(render(message_)) {}

    [[nodiscard]] const Message& message() const { return message_; }
    /// What the user may have meant, one to a line.
    [[nodiscard]] const std::vector<std::string>& choices() const { return choices_; }
    [[nodiscard]] const char* what() const noexcept override { return text_.c_str(); }

private:
    Message message_;
    std::vector<std::string> choices_;
    std::string text_;
};

/// "path: why", for something that could not be read.
inline Message trouble_with(std::string_view path, Message why) {
    return msg("{path}: {why}", {{"path", path}, {"why", std::move(why)}});
}

}  // namespace cuwhy
