#pragma once

#include <cstdint>

#include "cli/session.h"

namespace cuwhy::cli {

/// Sets of flags that commands share.
enum class Flags : uint8_t { environment, platform, gpu, root, from, installing, shell, ignoring };

struct Switch {
    const char* name;
    bool Options::* field;
    Message help;
};

struct Setting {
    const char* name;
    const char* kind;
    std::optional<std::string> Options::* field;
    Message help;
};

/// What the parser needs to know of a command. Each has a file of its own.
struct CommandSpec {
    const char* name;
    Message purpose;
    std::vector<const char*> examples;
    std::vector<Flags> flags;
    std::vector<Switch> switches;
    std::vector<Setting> settings;

    /// Its arguments; none when the name is null.
    const char* argument_name = nullptr;
    Message argument_help;
    /// From its first argument on, every word is another program's.
    bool takes_a_command = false;

    /// Returns the exit status.
    int (*run)(const Session&) = nullptr;
};

CommandSpec check_command();
CommandSpec explain_command();
CommandSpec run_command();
CommandSpec probe_command();
CommandSpec env_command();
CommandSpec pick_command();
CommandSpec lint_command();
CommandSpec fix_command();
CommandSpec scan_command();
CommandSpec snapshot_command();
CommandSpec diff_command();
CommandSpec fleet_command();
CommandSpec doc_command();
CommandSpec mcp_command();
CommandSpec completions_command();

// The questions that `mcp` asks too. Each gathers what the engine needs from this machine.
Report ask_check(const Session& session);
Report ask_pick(const Session& session, const std::vector<std::string>& packages);
Report ask_lint(const Session& session, const std::vector<std::string>& paths);
/// For `explain`.
engine::Origin origin_of_text(const Session& session);

/// The first is the default.
const std::vector<CommandSpec>& all_commands();

}  // namespace cuwhy::cli
