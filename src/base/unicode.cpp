#include "base/unicode.h"

#include <array>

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

std::string from_utf16(std::string_view bytes, bool big_endian) {
    const auto unit = [&](size_t at) -> char32_t {
        const char32_t first = static_cast<unsigned char>(bytes[at]);
        const char32_t second = static_cast<unsigned char>(bytes[at + 1]);
        return big_endian ? first << 8 | second : second << 8 | first;
    };
    std::string text;
    for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
        char32_t c = unit(at);
        if (between(c, 0xD800, 0xDBFF) && at + 3 < bytes.size() && between(unit(at + 2), 0xDC00, 0xDFFF)) {
            at += 2;
            c = 0x10000 + ((c - 0xD800) << 10) + (unit(at) - 0xDC00);
        }
        append_character(text, between(c, 0xD800, 0xDFFF) ? 0xFFFD : c);
    }
    return text;
}

}  // namespace

char32_t take_character(std::string_view& text) {
    constexpr std::array<char32_t, 4> kSmallest{0, 0x80, 0x800, 0x10000};
    const auto lead = static_cast<unsigned char>(text.front());
    text.remove_prefix(1);
    if (lead < 0x80) return lead;
    if (lead < 0xC2 || lead > 0xF4) return kInvalidCharacter;

    const size_t following = 1U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
    if (text.size() < following) return kInvalidCharacter;
    char32_t c = lead & (0x3FU >> following);
    for (const char byte : text.substr(0, following)) {
        if ((static_cast<unsigned char>(byte) & 0xC0U) != 0x80) return kInvalidCharacter;
        c = c << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    if (c < kSmallest.at(following) || c > 0x10FFFF || between(c, 0xD800, 0xDFFF)) return kInvalidCharacter;
    text.remove_prefix(following);
    return c;
}

void append_character(std::string& text, char32_t character) {
    constexpr std::array<char32_t, 4> kLead{0, 0xC0, 0xE0, 0xF0};
    size_t following = 0;
    for (const char32_t limit : {0x80U, 0x800U, 0x10000U}) following += character >= limit ? 1 : 0;
    text += static_cast<char>(kLead.at(following) | character >> (6 * following));
    while (following-- > 0) text += static_cast<char>(0x80 | (character >> (6 * following) & 0x3F));
}

std::string decode_text(std::string_view bytes) {
    if (bytes.starts_with("\xEF\xBB\xBF")) return std::string(bytes.substr(3));
    if (bytes.starts_with("\xFF\xFE")) return from_utf16(bytes.substr(2), false);
    if (bytes.starts_with("\xFE\xFF")) return from_utf16(bytes.substr(2), true);
    return std::string(bytes);
}

std::string printable(std::string_view text) {
    constexpr std::string_view kHex = "0123456789abcdef";
    std::string result;
    while (!text.empty()) {
        const auto start = text;
        const char32_t c = take_character(text);
        const auto bytes = start.substr(0, start.size() - text.size());
        if (c != kInvalidCharacter && !steers_terminal(c)) {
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
