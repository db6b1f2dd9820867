#include "report/wrap.h"

#include "base/text.h"
#include "base/unicode.h"

namespace cuwhy::report {
namespace {

constexpr std::u32string_view kNeverFirst = U"、。，．：；！？）」』】〕ーっゃゅょァィゥェォッャュョ・々,.:;!?)\"";
constexpr std::u32string_view kNeverLast = U"（「『【〔(\"";

bool is_punctuation(char32_t c) { return (c >= 0x3000 && c <= 0x303F) || (c >= 0xFF01 && c <= 0xFF1F); }

/// Korean has spaces, and breaks only there.
bool is_written_without_spaces(char32_t c) { return (c >= 0x3040 && c <= 0x9FFF) || is_punctuation(c); }

bool is_hiragana(char32_t c) { return c >= 0x3041 && c <= 0x309F; }
bool is_katakana(char32_t c) { return c >= 0x30A1 && c <= 0x30FF; }

bool may_break_between(char32_t previous, char32_t next) {
    // After a comma, a dot starts a name such as .cuda().
    const bool starts_a_name = is_punctuation(previous) && next == '.';
    if (includes(kNeverLast, previous) || (includes(kNeverFirst, next) && !starts_a_name)) return false;
    // A Japanese word keeps its ending, and a borrowed word stays whole.
    if ((is_hiragana(next) && !is_punctuation(previous)) || (is_katakana(previous) && is_katakana(next))) return false;
    return is_written_without_spaces(previous) || is_written_without_spaces(next);
}

std::vector<std::string_view> unbreakable_pieces(std::string_view word) {
    std::vector<std::string_view> pieces;
    char32_t previous = 0;
    bool in_path = false;
    for (std::string_view rest = word; !rest.empty();) {
        const size_t length = word.size() - rest.size();
        const char32_t c = take_character(rest);
        in_path = in_path && !is_punctuation(c);
        if (length > 0 && !in_path && may_break_between(previous, c)) {
            pieces.push_back(word.substr(0, length));
            word.remove_prefix(length);
        }
        in_path = in_path || c == '/' || c == '\\';
        previous = c;
    }
    pieces.push_back(word);
    return pieces;
}

}  // namespace

std::vector<std::string> wrap(std::string_view text, size_t first_width, size_t width) {
    std::vector<std::string> lines{""};
    for (const auto word : words(text, " ")) {
        std::string_view gap = " ";
        for (const auto piece : unbreakable_pieces(word)) {
            const size_t needed = display_width(lines.back()) + gap.size() + display_width(piece);
            if (!lines.back().empty() && needed > (lines.size() == 1 ? first_width : width)) lines.emplace_back();
            lines.back().append(lines.back().empty() ? "" : gap).append(piece);
            gap = "";
        }
    }
    return lines;
}

std::string padded(std::string text, size_t width) {
    text.append(width - std::min(width, display_width(text)), ' ');
    return text;
}

}  // namespace cuwhy::report
