#include "report/shell.h"

#include <span>

#include "base/text.h"
#include "base/unicode.h"

namespace cuwhy::report {
namespace {

using Pieces = std::vector<std::string>;

bool is_windows(Shell shell) { return shell == Shell::powershell || shell == Shell::cmd; }

bool is_plain(std::string_view word, Shell shell) {
    const std::string_view marks = is_windows(shell) ? "_-+=./:\\" : "_-+=./:,@";
    // zsh expands a word that starts with an equals sign.
    return !word.empty() && !word.starts_with('=') &&
           std::ranges::all_of(word, [&](char c) { return is_alphanumeric(c) || contains(marks, {&c, 1}); });
}

/// Control characters are spelled as escapes, which the shell turns back and the terminal never sees.
std::string with_escapes(std::string_view word, Shell shell) {
    if (shell == Shell::posix) return "$'" + printable(replace_all(replace_all(word, "\\", "\\\\"), "'", "\\'")) + "'";
    std::string text;
    for (const char c : word)
        text += is_alphanumeric(c) || printable({&c, 1}).size() > 1 ? printable({&c, 1}) : quoted({&c, 1}, shell);
    return text;
}

Pieces run_pieces(const std::vector<std::string>& words, Shell shell) {
    Pieces pieces;
    bool after_option = false;
    for (const auto& word : words) {
        // An option stays on one line with its value.
        if (after_option && !word.starts_with('-')) {
            pieces.back() += " " + quoted(word, shell);
        } else {
            pieces.push_back(quoted(word, shell));
        }
        after_option = word.starts_with('-');
    }
    if (shell == Shell::powershell && pieces.front() != words.front()) pieces.front().insert(0, "& ");
    return pieces;
}

Pieces variable_pieces(const Command& command, Shell shell) {
    const std::string& name = command.words.front();
    const bool set = command.kind == Command::Kind::set;
    const std::string value = set ? command.words.back() : "";
    switch (shell) {
        case Shell::posix: return {set ? "export " + name + "=" + quoted(value, shell) : "unset " + name};
        case Shell::fish: return {set ? "set -gx " + name + " " + quoted(value, shell) : "set -e " + name};
        case Shell::powershell:
            return {"$env:" + name + " = " + (set ? "'" + replace_all(value, "'", "''") + "'" : "$null")};
        case Shell::cmd: return {"set \"" + name + "=" + value + "\""};
    }
    return {};
}

Pieces prepend_pieces(const Command& command, Shell shell) {
    const std::string& name = command.words.front();
    const auto folders = quoted(command.words.back(), shell);
    switch (shell) {
        // An empty entry would mean the current folder.
        case Shell::posix: return {"export " + name + "=" + folders + "${" + name + ":+:$" + name + "}"};
        case Shell::fish: return {"set -gx --path " + name + " " + folders + " $" + name};
        case Shell::powershell:
            return {"$env:" + name + " = '" + replace_all(command.words.back(), "'", "''") + ";' + $env:" + name};
        case Shell::cmd: return {"set \"" + name + "=" + command.words.back() + ";%" + name + "%\""};
    }
    return {};
}

Pieces prepend_printed_pieces(const Command& command, Shell shell) {
    const std::string& name = command.words.front();
    const auto printer = join(run_pieces({command.words.begin() + 1, command.words.end()}, shell), " ");
    switch (shell) {
        case Shell::posix: return {"export " + name + "=\"$(" + printer + ")${" + name + ":+:$" + name + "}\""};
        case Shell::fish: return {"set -gx --path " + name + " (" + printer + ") $" + name};
        case Shell::powershell: return {"$env:" + name + " = (" + printer + ") + ';' + $env:" + name};
        case Shell::cmd:
            return {"for /f \"delims=\" %i in ('call " + printer + "') do set \"" + name + "=%i;%" + name + "%\""};
    }
    return {};
}

Pieces append_pieces(const Command& command, Shell shell) {
    const auto file = quoted(command.words.front(), shell);
    Pieces pieces{shell == Shell::powershell ? "Add-Content " + file : "printf '%s\\n'"};
    if (shell == Shell::cmd) pieces = {"("};
    for (size_t index = 1; index < command.words.size(); ++index) {
        const std::string& line = command.words[index];
        const bool last = index + 1 == command.words.size();
        if (shell == Shell::cmd) {
            pieces.push_back("echo(" + replace_all(line, "%", "%%") + (last ? ")" : "&"));
        } else {
            pieces.push_back(quoted(line, shell) + (shell == Shell::powershell && !last ? "," : ""));
        }
    }
    if (shell != Shell::powershell) pieces.push_back(">> " + file);
    return pieces;
}

Pieces pieces_of(const Command& command, Shell shell) {
    switch (command.kind) {
        case Command::Kind::run: return run_pieces(command.words, shell);
        case Command::Kind::set:
        case Command::Kind::unset: return variable_pieces(command, shell);
        case Command::Kind::prepend: return prepend_pieces(command, shell);
        case Command::Kind::prepend_printed: return prepend_printed_pieces(command, shell);
        case Command::Kind::append_lines: return append_pieces(command, shell);
        case Command::Kind::make_folder: return {"mkdir", quoted(command.words.front(), shell)};
        case Command::Kind::remove_folder:
            return {shell == Shell::cmd ? "rmdir /s /q" : "rm -r", quoted(command.words.front(), shell)};
    }
    return {};
}

std::string_view continuation(Shell shell) {
    if (shell == Shell::powershell) return " `";
    return shell == Shell::cmd ? " ^" : " \\";
}

}  // namespace

std::string quoted(std::string_view word, Shell shell) {
    if (is_plain(word, shell)) return std::string(word);
    if (shell == Shell::cmd)
        return "\"" + replace_all(replace_all(printable(word), "\"", "\"\""), "%", "\"^%\"") + "\"";
    if (shell == Shell::powershell) {
        // PowerShell takes the curly ones for quotes too.
        auto text = printable(word);
        for (const std::string quote : {"'", "\u2018", "\u2019", "\u201A", "\u201B"})
            text = replace_all(text, quote, quote + quote);
        return "'" + text + "'";
    }
    if (printable(word) != word) return with_escapes(word, shell);
    if (shell == Shell::fish) return "'" + replace_all(replace_all(word, "\\", "\\\\"), "'", "\\'") + "'";
    return "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string command_line(const Command& command, Shell shell) { return join(pieces_of(command, shell), " "); }

std::string evaluated(const std::string& command, Shell shell) {
    switch (shell) {
        case Shell::posix: return "eval \"$(" + command + ")\"";
        case Shell::fish: return command + " | source";
        case Shell::powershell: return command + " | Invoke-Expression";
        case Shell::cmd: return "for /f \"delims=\" %i in ('" + command + "') do %i";
    }
    return {};
}

std::vector<std::string> script_lines(const std::vector<Command>& commands, Shell shell, size_t width) {
    constexpr size_t kRoomForEnding = 3;
    std::vector<std::string> lines;
    // Chains are clumsy on Windows, so there they are kept for what must not go on past a name that is taken.
    const auto guard = std::ranges::find(commands, Command::Kind::make_folder, &Command::kind);
    size_t open_blocks = 0;
    for (auto command = commands.begin(); command != commands.end(); ++command) {
        auto pieces = pieces_of(*command, shell);
        if (!lines.empty() && !is_windows(shell)) lines.back() += " &&";
        if (command > guard && shell == Shell::cmd) pieces.front().insert(0, "if not errorlevel 1 ");
        if (command > guard && shell == Shell::powershell) {
            // The PowerShell that comes with Windows has no &&.
            pieces.front().insert(0, "if ($?) { ");
            ++open_blocks;
        }
        lines.push_back(pieces.front());
        for (const auto& piece : std::span(pieces).subspan(1)) {
            if (display_width(lines.back()) + 1 + display_width(piece) + kRoomForEnding > width) {
                lines.back() += continuation(shell);
                lines.emplace_back(" ");
            }
            lines.back() += " " + piece;
        }
    }
    if (open_blocks > 0) lines.back() += " " + std::string(open_blocks, '}');
    return lines;
}

}  // namespace cuwhy::report
