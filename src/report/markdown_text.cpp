#include "report/markdown_text.h"

#include "base/text.h"
#include "report/html_parts.h"

namespace cuwhy::report {
namespace {

size_t longest_backtick_run(std::string_view text) {
    size_t longest = 0;
    size_t run = 0;
    for (const char c : text) {
        run = c == '`' ? run + 1 : 0;
        longest = std::max(longest, run);
    }
    return longest;
}

/// It means nothing to Markdown, nor to a forum, which also reads @name, #12, :smile:, $x$ and addresses.
bool is_inert(std::string_view word) {
    const auto small = lower(word);
    if (contains(small, "www.") || contains(small, "gh-") || contains(word, "--")) return false;
    for (size_t index = 0; index < word.size(); ++index) {
        const char c = word[index];
        const bool is_inside = index > 0 && index + 1 < word.size() && is_alphanumeric(word[index - 1]) &&
                               is_alphanumeric(word[index + 1]);
        if (!is_alphanumeric(c) && !contains(".,;()\"'/+-=%?!", {&c, 1}) && (c != '_' || !is_inside)) return false;
    }
    return true;
}

/// A backslash would not stop a mention, so each word that is not inert becomes code. A pipe ends a cell even in
/// code, so it stays outside, as an entity.
template <class AsCode>
std::string with_code_words(std::string_view text, AsCode as_code) {
    const auto is_in_word = [](char c) { return c > ' ' && c <= '~' && c != '|'; };
    std::string result;
    while (!text.empty()) {
        const auto run = text.substr(0, static_cast<size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin()));
        const auto word = run.substr(0, run.find_last_not_of(".,;:") + 1);
        if (run.empty()) {
            result += text.front() == '|' ? "&#124;" : text.substr(0, 1);
        } else {
            result.append(is_inert(word) ? std::string(word) : as_code(word)).append(run.substr(word.size()));
        }
        text.remove_prefix(std::max<size_t>(run.size(), 1));
    }
    return result;
}

std::string code_span(std::string_view word) {
    const std::string ticks(longest_backtick_run(word) + 1, '`');
    const std::string space = ticks.size() > 1 ? " " : "";
    return ticks + space + std::string(word) + space + ticks;
}

}  // namespace

std::string markdown_text(std::string_view text) {
    auto result = with_code_words(trim(text), code_span);
    // At the start of a line, these would begin a list or underline a heading.
    const size_t mark = std::min(result.find_first_not_of("0123456789"), result.size());
    const auto rest = std::string_view(result).substr(mark);
    const bool is_marker =
        mark == 0 ? rest.find_first_of("-+=:") == 0 : includes(std::array{".", ")"}, before(rest, " "));
    if (is_marker) result.insert(mark, "\\");
    return result;
}

std::string markdown_summary(std::string_view text) {
    return with_code_words(text, [](std::string_view word) { return element("code", "", html_text(word)); });
}

std::string markdown_fence(std::string_view text, std::string_view language) {
    const std::string ticks(std::max<size_t>(longest_backtick_run(text) + 1, 3), '`');
    return ticks + std::string(language) + "\n" + std::string(text) + "\n" + ticks;
}

}  // namespace cuwhy::report
