#pragma once

#include <variant>

#include "cli/command.h"

namespace cuwhy::cli {

/// One flag, for the parser, the help, the completions and the man page alike.
struct Flag {
    /// `--gpu`, or `-v,--verbose`
    std::string names;
    /// What its value is: `FILE`, `DIR`, `NAME`. Empty for a switch.
    std::string kind;
    std::variant<bool*, double*, std::string*, std::optional<std::string>*, std::vector<std::string>*> field;
    Message help;
    /// The only values that it takes, if it has such a list.
    std::vector<std::string> choices;

    [[nodiscard]] std::string long_name() const { return names.substr(names.rfind("--")); }
};

struct FlagGroup {
    Message title;
    std::vector<Flag> flags;
};

/// Their fields are those of `options`. No group is empty.
std::vector<FlagGroup> flag_groups(const CommandSpec& command, Options& options);
std::vector<Flag> flags_of(const CommandSpec& command, Options& options);

}  // namespace cuwhy::cli
