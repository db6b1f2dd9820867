#include "gather/text/cleaner.h"

#include <re2/re2.h>

#include <utility>

#include "base/text.h"
#include "base/unicode.h"

namespace cuwhy::gather {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

const RE2& prefixes() {
    static const RE2 pattern(
        "(?:(?:"
        R"(>+)"                                                                 // a quotation
        R"(|\[(?:rank|default)\d+\]:|\[\d+,\d+\]<\w+>:|\d{1,4}:)"               // torchrun, MPI, srun
        R"(|\([\w:.]+ (?:\w+ )?pid=\d+[^)]*\))"                                 // Ray, vLLM
        R"(|(?:ERROR|WARNING|INFO) \d\d-\d\d \d\d:\d\d:\d\d \[?[\w./]+:\d+\])"  // vLLM's logger
        R"(|(?:[\w /]+: )?\d+%\|[^|]*\| [\d.]+\w?/[\d.]+\w?(?: \[[^\]]*\])?)"   // tqdm
        R"(|[\w.-]+ \|)"                                                        // Compose
        R"(|\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)(?: std(?:out|err) [FP])?)"  // CI, Kubernetes
        R"(|[A-Z][a-z]{2} \d{1,2} \d\d:\d\d:\d\d \S+ [\w.@-]+(?:\[\d+\])?:)"    // journald
        R"(|\[ ?\d+\.\d+\]|#\d+ \d+\.\d+|E|\[stderr\])"                         // dmesg, BuildKit, pytest
        ")(?: |$))+",
        RE2::Latin1);
    return pattern;
}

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

bool is_utf8(std::string_view text) {
    for (;;) {
        const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
        text = {std::ranges::find_if_not(text, is_ascii), text.end()};
        if (text.empty()) return true;
        if (take_character(text) == kInvalidCharacter) return false;
    }
}

/// CP932, CP949 and GBK cannot be told apart, and no signature needs their letters. But a second byte may look like
/// ASCII, and must go with its first.
char32_t take_legacy_character(std::string_view& text) {
    const auto lead = static_cast<unsigned char>(text.front());
    text.remove_prefix(1);
    if (lead < 0x80) return lead;
    const auto trail = text.empty() ? 0 : static_cast<unsigned char>(text.front());
    const bool half_width_kana = lead >= 0xA1 && lead <= 0xDF && trail < 0x80;
    if (trail >= 0x40 && !half_width_kana) text.remove_prefix(1);
    return kReplacement;
}

/// The length of the start that is read as it stands.
size_t plain_start(std::string_view line) {
    char last = ' ';
    const auto needs_a_look = [&](char c) {
        return c < ' ' || c > '~' || c == '[' || (std::exchange(last, c) == ' ' && c == ' ');
    };
    return static_cast<size_t>(std::ranges::find_if(line, needs_a_look) - line.begin());
}

void write_plainly(std::string_view line, std::string& out) {
    const auto put = [&](char32_t c) {
        if (c != ' ' || (!out.empty() && out.back() != ' ')) append_character(out, c);
    };
    const bool utf8 = is_utf8(line);
    while (!line.empty()) {
        if (const size_t length = plain_start(line); length > 0) {
            out.append(line.substr(0, length));
            line.remove_prefix(length);
            continue;
        }
        // A paste may have lost the escape byte, or turned it into a picture of one.
        const bool bare_colour =
            line.starts_with('[') && line.size() > 2 && is_digit(line[1]) &&
            line.substr(std::min(line.find_first_not_of("0123456789;", 1), line.size())).starts_with('m');
        const char32_t c = bare_colour ? 0x1B : (utf8 ? take_character : take_legacy_character)(line);
        if (c == 0x1B || c == 0x241B) {
            skip_escape(line);
        } else if (const auto plain = plain_form(c)) {
            put(*plain);
        }
    }
}

/// Most lines of a log need nothing done.
bool is_plain_already(std::string_view line) {
    // Without a branch, so that the compiler takes many bytes at a step.
    const auto bit = [](bool holds) { return static_cast<uint8_t>(holds); };
    uint8_t odd = 0;
    for (const char byte : line) {
        const auto c = static_cast<uint8_t>(byte);
        odd |= static_cast<uint8_t>(bit(c < ' ') | bit(c > '~') | bit(c == '&') | bit(c == '*'));
    }
    for (size_t at = 1; at < line.size(); ++at)
        odd |= static_cast<uint8_t>(bit(line[at - 1] == ' ') & bit(line[at] == ' '));
    return odd == 0 && !contains(line, "[0m") && !contains(line, "[0;");
}

bool looks_like_json(std::string_view line) {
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
    for (size_t at = 0; at < line.size(); ++at) {
        const auto rest = line.substr(at);
        if (rest.starts_with('"')) {
            if (rest.starts_with("\",")) {
                text += '\n';
                ++at;
            }
        } else if (!rest.starts_with('\\') || rest.size() < 2) {
            text += line[at];
        } else if (const auto unit =
                       rest[1] == 'u' && rest.size() >= 6 ? to_int(rest.substr(2, 4), 16) : std::nullopt) {
            append_character(text, *unit >= 0xD800 && *unit <= 0xDFFF ? kReplacement : static_cast<char32_t>(*unit));
            at += 5;
        } else {
            const char escaped = line[++at];
            text += escaped == 'n' || escaped == 'r' ? '\n' : (escaped == 't' ? ' ' : escaped);
        }
    }
    return text;
}

std::string_view rank_in(std::string_view prefix) {
    return leading_number(contains(prefix, "[rank") ? after(prefix, "[rank") : after(prefix, "[default"));
}

}  // namespace

void Cleaner::clean(std::string_view line, const std::function<void(const CleanLine&)>& visit) {
    if (!looks_like_json(line)) {
        clean_plain(line, visit);
        return;
    }
    const auto text = json_strings(without_envelope(line));
    for (const auto inner : words(text, "\n")) clean_plain(inner, visit);
}

void Cleaner::clean_plain(std::string_view line, const std::function<void(const CleanLine&)>& visit) {
    if (!is_plain_already(line)) {
        buffer_.clear();
        write_plainly(line, buffer_);
        using Pair = std::pair<std::string_view, std::string_view>;
        for (const auto& [markup, plain] :
             {Pair{"**", ""}, {"&gt;", ">"}, {"&lt;", "<"}, {"&quot;", "\""}, {"&#39;", "'"}, {"&amp;", "&"}}) {
            if (contains(buffer_, markup)) buffer_ = replace_all(buffer_, markup, plain);
        }
        line = buffer_;
    }
    line = trim(line, " ");
    re2::StringPiece prefix;
    const bool has_prefix = prefixes().Match({line.data(), line.size()}, 0, line.size(), RE2::ANCHOR_START, &prefix, 1);
    const size_t length = has_prefix ? prefix.size() : 0;
    if (length < line.size()) visit({line.substr(length), rank_in(line.substr(0, length))});
}

}  // namespace cuwhy::gather
