#include "text/cleaner.h"

#include <re2/re2.h>

#include <utility>

#include "base/text.h"
#include "base/unicode.h"
#include "model/json_scan.h"
#include "text/byte_search.h"
#include "text/markup.h"
#include "text/prefixes.h"

namespace cuwhy::text {
namespace {

/// What a character is read as: itself, a plain twin, a space, or nothing.
std::optional<char32_t> plain_form(char32_t c) {
    const auto between = [c](char32_t first, char32_t last) { return c >= first && c <= last; };
    if (c == 0xFEFF || c == 0xAD || between(0x200B, 0x200F) || c == 0) return std::nullopt;
    const bool is_frame = between(0x2500, 0x259F) || c == 0x2771 || c == 0x25B6;
    if (c <= ' ' || c == 0xA0 || c == 0x202F || c == 0x3000 || between(0x2000, 0x200A) || is_frame) return ' ';
    if (c == 0x2018 || c == 0x2019) return '\'';
    if (c == 0x201C || c == 0x201D) return '"';
    if (between(0x2010, 0x2014)) return '-';
    return between(0xFF01, 0xFF5E) ? c - 0xFF01 + '!' : c;
}

/// Past an escape sequence whose first byte has been taken.
void skip_escape(std::string_view& text) {
    size_t length = 1;
    if (text.starts_with('[')) {
        length = std::min(text.find_first_not_of("0123456789;:?<=>! ", 1), text.size()) + 1;
    } else if (text.starts_with(']')) {
        length = std::min(text.find_first_of("\a\x1b"), text.size());
    } else if (text.starts_with('(')) {
        length = 2;
    }
    text.remove_prefix(std::min(length, text.size()));
}

/// The length of the start that is read as it stands.
size_t plain_start(std::string_view line) {
    if (line.front() <= ' ' || line.front() > '~') return 0;
    return find_byte(line, [](Lanes c, Lanes next) {
        return (c < ' ') | (c > '~') | ((c == '[') & (next <= '9')) | ((c == ' ') & (next == ' '));
    });
}

/// The length of the spaces and blocks at the start: most of a progress bar.
size_t blank_start(std::string_view line) {
    size_t length = 0;
    for (;;) {
        const auto rest = line.substr(length);
        if (rest.starts_with(' ')) {
            ++length;
        } else if (rest.starts_with("█")) {
            length += 3;
        } else {
            return length;
        }
    }
}

void write_plainly(std::string_view line, std::string& out) {
    const auto put = [&](char32_t c) {
        if (c != ' ') {
            append_character(out, c);
        } else if (!out.empty() && out.back() != ' ') {
            out += ' ';
        }
    };
    while (!line.empty()) {
        if (const size_t length = plain_start(line); length > 0) {
            out.append(line.substr(0, length));
            line.remove_prefix(length);
            continue;
        }
        if (const size_t length = blank_start(line); length > 0) {
            put(' ');
            line.remove_prefix(length);
            continue;
        }
        // A paste may have lost the escape byte, or turned it into a picture of one.
        const bool bare_colour =
            line.starts_with('[') && line.size() > 2 && is_digit(line[1]) &&
            line.substr(std::min(line.find_first_not_of("0123456789;", 1), line.size())).starts_with('m');
        const char32_t c = bare_colour ? 0x1B : take_character(line);
        if (c == 0x1B || c == 0x241B) {
            skip_escape(line);
        } else if (const auto plain = plain_form(c)) {
            put(*plain);
        }
    }
}

/// Where `without_markup` may have something to do.
auto may_start_markup(Lanes c, Lanes next) {
    return (c == '&') | ((c == '*') & (next == '*')) | ((c == '<') & (next >= 'a')) | ((c == '<') & (next == '/'));
}

/// Most lines of a log need nothing done.
bool is_plain_already(std::string_view line) {
    const auto is_odd = [](Lanes c, Lanes next) {
        return (c < ' ') | (c > '~') | may_start_markup(c, next) | ((c == ' ') & (next == ' '));
    };
    if (find_byte(line, is_odd) < line.size()) return false;
    return !contains(line, "[0") || (!contains(line, "[0m") && !contains(line, "[0;"));
}

bool looks_like_json(std::string_view line) {
    if (!contains(line, "\"")) return false;
    line = trim(line);
    const bool object = contains(line.substr(0, 80), "{\"") && contains(line, "\":");
    return object || (line.starts_with('"') && (line.ends_with('"') || line.ends_with("\",")));
}

/// A log's own fields would stand between the lines of a message.
std::string without_envelope(std::string_view line) {
    static const RE2 fields(
        R"re(,? ?"(?:stream|time|@?timestamp|ts|level|levelname|severity|logger|pid|host)": ?(?:"[^"]*"|[\d.]+))re"
        R"re(|(?:, ?)?"(?:log|message|msg|textPayload)": ?)re",
        RE2::Latin1);
    std::string text(trim(line, " \t\r{}"));
    RE2::GlobalReplace(&text, fields, " ");
    return text;
}

/// The strings of a piece of JSON, each on its own line. A key stays in front of its value.
std::string json_strings(std::string_view line) {
    std::string text;
    while (!line.empty()) {
        text += take_json_string(line);
        if (!line.starts_with(',')) continue;
        text += '\n';
        line.remove_prefix(1);
    }
    return text;
}

/// The number in `[default3]:` counts only the processes of one machine, and so is no rank.
std::string_view rank_in(std::string_view prefix) {
    if (prefix.empty()) return {};
    if (contains(prefix, "[rank")) return leading_number(after(prefix, "[rank"));
    return contains(prefix, "]<") ? leading_number(after(before(prefix, "]<"), ",")) : "";
}

}  // namespace

int rank_of(std::string_view digits) {
    const int rank = digits.empty() ? kMostRanks : to_int(digits).value_or(kMostRanks);
    return rank < kMostRanks ? rank : kUnnamedRank;
}

void Cleaner::clean(std::string_view line, const std::function<void(const CleanLine&)>& visit) {
    if (!looks_like_json(line)) {
        clean_plain(line, visit);
        return;
    }
    const auto text = json_strings(without_envelope(line));
    for (const auto inner : words(text, "\r\n")) clean_plain(inner, visit);
}

void Cleaner::clean_plain(std::string_view line, const std::function<void(const CleanLine&)>& visit) {
    if (!is_plain_already(line)) {
        buffer_.clear();
        const bool has_markup =
            find_byte(line, [](Lanes c, Lanes next) { return may_start_markup(c, next); }) < line.size();
        write_plainly(has_markup ? std::string_view(without_markup(line)) : line, buffer_);
        line = buffer_;
    }
    line = trim(line, " ");
    const auto prefixes = prefixes_of(line);
    if (prefixes.size() < line.size())
        visit({line.substr(prefixes.size()), rank_in(prefixes), is_of_a_warning(prefixes)});
}

}  // namespace cuwhy::text
