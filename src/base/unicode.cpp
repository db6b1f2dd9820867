#include "base/unicode.h"

#include <utf8/unchecked.h>

#include <iterator>

#include "base/bytes.h"

namespace cuwhy {
namespace {

bool between(char32_t c, char32_t first, char32_t last) { return c >= first && c <= last; }

bool steers_terminal(char32_t c) {
    const bool control = c < 0x20 || between(c, 0x7F, 0x9F);
    const bool reorders_text = between(c, 0x2028, 0x202E) || between(c, 0x2066, 0x2069);
    return control || reorders_text;
}

bool is_wide(char32_t c) {
    return between(c, 0x1100, 0x115F) || between(c, 0x2E80, 0xA4CF) || between(c, 0xAC00, 0xD7A3) ||
           between(c, 0xF900, 0xFAFF) || between(c, 0xFE30, 0xFE6F) || between(c, 0xFF00, 0xFF60) ||
           between(c, 0xFFE0, 0xFFE6) || between(c, 0x1F300, 0x1FAFF) || between(c, 0x20000, 0x3FFFD);
}

/// utfcpp takes only well-formed UTF-16, so half of a pair is replaced here.
std::u16string code_units(std::string_view bytes, Encoding encoding) {
    const size_t high = encoding == Encoding::utf16_big ? 0 : 1;
    std::u16string units(bytes.size() / 2, u'\0');
    for (size_t i = 0; i < units.size(); ++i) {
        units[i] = static_cast<char16_t>(static_cast<uint8_t>(bytes[2 * i + high]) << 8U |
                                         static_cast<uint8_t>(bytes[2 * i + 1 - high]));
    }
    for (size_t i = 0; i < units.size(); ++i) {
        if (between(units[i], 0xD800, 0xDBFF) && between(units[i + 1], 0xDC00, 0xDFFF)) {
            ++i;
        } else if (between(units[i], 0xD800, 0xDFFF)) {
            units[i] = kReplacementCharacter;
        }
    }
    return units;
}

}  // namespace

Encoding take_mark(std::string_view& bytes) {
    const auto take = [&](std::string_view mark) {
        const bool is_there = bytes.starts_with(mark);
        if (is_there) bytes.remove_prefix(mark.size());
        return is_there;
    };
    if (take("\xFF\xFE")) return Encoding::utf16_little;
    if (take("\xFE\xFF")) return Encoding::utf16_big;
    take("\xEF\xBB\xBF");
    return Encoding::utf8;
}

std::string to_utf8(std::string_view bytes, Encoding encoding) {
    std::string text;
    text.reserve(bytes.size());
    // The checked twins of these throw, even for a text that is only cut short.
    if (encoding == Encoding::utf8) {
        utf8::unchecked::replace_invalid(bytes.begin(), bytes.end(), std::back_inserter(text));
    } else {
        const auto units = code_units(bytes, encoding);
        utf8::unchecked::utf16to8(units.begin(), units.end(), std::back_inserter(text));
    }
    return text;
}

void refuse_unmarked_utf16(std::string_view bytes) {
    constexpr size_t kSample = 1024;
    if (take_mark(bytes) != Encoding::utf8) return;
    bytes = bytes.substr(0, kSample);
    size_t padded = 0;
    for (size_t at = 1; at < bytes.size(); ++at)
        padded += bytes[at] == '\0' && bytes[at - 1] >= ' ' && bytes[at - 1] <= '~' ? 1U : 0U;
    if (padded > 1 && padded * 4 > bytes.size())
        throw Damaged(msg("this looks like UTF-16 with no byte order mark. Save it as UTF-8, and try again"));
}

std::string decode_file(std::string_view name, std::string_view bytes) {
    try {
        refuse_unmarked_utf16(bytes);
    } catch (const Damaged& refusal) {
        throw InputError(trouble_with(name, refusal.message()));
    }
    const auto encoding = take_mark(bytes);
    return to_utf8(bytes, encoding);
}

std::string decode_text(std::string_view bytes) {
    const auto encoding = take_mark(bytes);
    return encoding == Encoding::utf8 ? std::string(bytes) : to_utf8(bytes, encoding);
}

char32_t take_character(std::string_view& text) {
    constexpr size_t kLongest = 4;
    const auto start = text.substr(0, kLongest);
    auto next = start.begin();
    const bool is_malformed = utf8::find_invalid(start.begin(), start.end()) == next;
    const char32_t c = is_malformed ? kReplacementCharacter : utf8::unchecked::next(next);
    text.remove_prefix(is_malformed ? 1 : static_cast<size_t>(next - start.begin()));
    return c;
}

void append_character(std::string& text, char32_t character) {
    utf8::unchecked::append(between(character, 0xD800, 0xDFFF) ? kReplacementCharacter : character,
                            std::back_inserter(text));
}

std::string printable(std::string_view text) {
    constexpr std::string_view kHex = "0123456789abcdef";
    std::string result;
    while (!text.empty()) {
        const auto start = text;
        const char32_t c = take_character(text);
        const auto bytes = start.substr(0, start.size() - text.size());
        const bool is_malformed = c == kReplacementCharacter && bytes.size() == 1;
        if (!is_malformed && !steers_terminal(c)) {
            result += bytes;
            continue;
        }
        for (const char byte : bytes) {
            const auto value = static_cast<unsigned char>(byte);
            result += {'\\', 'x', kHex[value >> 4U], kHex[value & 15U]};
        }
    }
    return result;
}

size_t display_width(std::string_view text) {
    size_t width = 0;
    while (!text.empty()) width += is_wide(take_character(text)) ? 2U : 1U;
    return width;
}

}  // namespace cuwhy
