#include "text/typed.h"

#include <re2/re2.h>

#include "base/text.h"

namespace cuwhy::text {
namespace {

constexpr size_t kLongestCommand = 600;

bool is_prompt(std::string_view head) {
    static const RE2 prompt(R"re((?:^|[$#>%] ?|^[!+] ?|\xE2\x9D\xAF )(?:\w+=\S* )*(?:nohup |time )?$)re", RE2::Latin1);
    return head.size() < kLongestCommand && RE2::PartialMatch({head.data(), head.size()}, prompt);
}

/// Up to a pipe or a redirection. None if a quote stays open.
std::vector<std::string> shell_words(std::string_view line) {
    std::vector<std::string> found{""};
    char quote = 0;
    for (const char c : line) {
        if (quote == 0 && contains("|<>&;#", {&c, 1})) {
            if (found.back() == "2" || found.back() == "1") found.pop_back();
            break;
        }
        if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
            quote = quote == 0 ? c : '\0';
        } else if (c == ' ' && quote == 0) {
            found.emplace_back();
        } else {
            found.back() += c;
        }
    }
    std::erase(found, "");
    return quote == 0 ? found : std::vector<std::string>{};
}

/// Prose has many plain words in a row, and a command has flags.
bool reads_as_prose(const std::vector<std::string>& command) {
    int in_a_row = 0;
    for (size_t index = 2; index < command.size() && in_a_row < 3; ++index)
        in_a_row = std::ranges::all_of(command[index], is_letter) ? in_a_row + 1 : 0;
    return in_a_row == 3 || command.back().ends_with(':') || command.back().ends_with(',');
}

}  // namespace

std::string typed_command(const Setting& setting) {
    if (!is_prompt(setting.head)) return "";
    std::string line(trim(setting.rest.substr(0, 2 * kLongestCommand)));
    for (const auto next : setting.lines_below) {
        if (!line.ends_with(" \\")) break;
        line.pop_back();
        line += next.substr(0, kLongestCommand);
    }
    static const RE2 unfit(
        R"re((?i)[$`*{}\x80-\xff]|\.\.\.| \\$|token\b|key\b|passw|secret|auth|://\S*@|\bhf_\w{20})re", RE2::Latin1);
    if (line.size() > kLongestCommand || RE2::PartialMatch(line, unfit)) return "";
    const auto command = shell_words(line);
    return command.size() < 2 || reads_as_prose(command) ? "" : join(command, "\t");
}

}  // namespace cuwhy::text
