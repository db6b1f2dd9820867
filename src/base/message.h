#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

struct Argument;

/// A whole English sentence with named placeholders, and their values. It stays unfinished until it is shown, so
/// that it can be translated, and so that text from outside is only ever an argument.
struct Message {
    std::string_view pattern;
    std::vector<Argument> arguments;

    [[nodiscard]] bool empty() const { return pattern.empty(); }
};

struct Argument {
    Argument(std::string_view key, std::string_view value) : name(key), text(value) {}
    Argument(std::string_view key, long long value) : name(key), text(std::to_string(value)) {}
    Argument(std::string_view key, Message value) : name(key), phrase(std::move(value)) {}

    std::string_view name;
    std::string text;
    Message phrase;
};

/// Marks a literal for gettext: `xgettext --keyword=msg`.
Message msg(const char* pattern, std::vector<Argument> arguments = {});

/// Text that reads the same in every language: a name, a path, a version.
Message verbatim(std::string_view text);

/// In the language of translation.h.
std::string render(const Message& message);

}  // namespace cuwhy
