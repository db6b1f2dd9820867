#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/message.h"

namespace cuwhy {

enum class Severity : uint8_t { error, warning, note };
enum class Certainty : uint8_t { proven, likely, possible };

/// One thing to type. It is kept as words, and quoted only when the shell is known.
struct Command {
    enum class Kind : uint8_t {
        run,            // a program and its arguments
        set,            // a variable and its value
        unset,          // a variable
        append_lines,   // a file, then the lines
        remove_folder,  // a folder
    };

    Kind kind = Kind::run;
    std::vector<std::string> words;

    bool operator==(const Command&) const = default;
};

struct Install {
    std::string package;
    std::string version;
    std::string variant;

    bool operator==(const Install&) const = default;
};

struct Fix {
    Message summary;
    std::vector<Install> install;
    std::vector<Command> commands;
    /// What it costs, what it disturbs, and what is left to do by hand.
    std::vector<Message> remarks;
};

struct Evidence {
    Message label;
    Message text;
    std::string source;
};

struct Finding {
    std::string cause;
    Severity severity = Severity::error;
    Certainty certainty = Certainty::proven;
    /// The package at fault, where one cause can hold for several.
    std::string subject;
    Message summary;
    std::vector<Evidence> evidence;
    /// Short paragraphs: how the failure shows, and which clues to leave alone.
    std::vector<Message> explanation;
    std::optional<Fix> fix;
};

bool has_error(const std::vector<Finding>& findings);

}  // namespace cuwhy
