#include "text/markup.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/unicode.h"

namespace cuwhy::text {
namespace {

constexpr size_t kLongestEntity = 10;
constexpr size_t kLongestTag = 200;

std::optional<char32_t> entity_named(std::string_view name) {
    constexpr auto kNamed = std::to_array<std::pair<std::string_view, char32_t>>({{"amp", '&'},
                                                                                  {"lt", '<'},
                                                                                  {"gt", '>'},
                                                                                  {"quot", '"'},
                                                                                  {"apos", '\''},
                                                                                  {"nbsp", ' '},
                                                                                  {"lsquo", '\''},
                                                                                  {"rsquo", '\''},
                                                                                  {"ldquo", '"'},
                                                                                  {"rdquo", '"'},
                                                                                  {"ndash", '-'},
                                                                                  {"grave", '`'}});
    for (const auto& [known, character] : kNamed) {
        if (name == known) return character;
    }
    if (!name.starts_with('#')) return std::nullopt;
    const bool is_hex = name.starts_with("#x") || name.starts_with("#X");
    const int number = to_int(name.substr(is_hex ? 2 : 1), is_hex ? 16 : 10).value_or(0);
    // Nothing above the first surrogate is of use to a pattern.
    return number > 0 && number < 0xD800 ? std::optional(static_cast<char32_t>(number)) : std::nullopt;
}

/// `rest` follows an ampersand.
void take_entity(std::string_view& rest, std::string& out) {
    // A text may have been escaped twice.
    while (rest.starts_with("amp;")) rest.remove_prefix(4);
    const size_t end = rest.substr(0, kLongestEntity).find(';');
    const auto character = end == std::string_view::npos ? std::nullopt : entity_named(rest.substr(0, end));
    append_character(out, character.value_or('&'));
    if (character) rest.remove_prefix(end + 1);
}

/// `rest` follows a less-than sign. Python's `<module>` and C++'s `<int>` are no tags.
void take_tag(std::string_view& rest, std::string& out) {
    constexpr std::array kWithinALine{"span", "code", "b", "strong", "em", "font", "a"};
    constexpr std::array kBetweenLines{"br", "p", "pre", "div", "li"};
    const size_t end = rest.substr(0, kLongestTag).find('>');
    const auto name = end == std::string_view::npos ? "" : before(trim(rest.substr(0, end), "/"), " ");
    if (includes(kBetweenLines, name)) {
        out += ' ';
    } else if (!includes(kWithinALine, name)) {
        out += '<';
        return;
    }
    rest.remove_prefix(end + 1);
}

}  // namespace

std::string without_markup(std::string_view line) {
    std::string out;
    while (!line.empty()) {
        const char c = line.front();
        line.remove_prefix(1);
        if (c == '&') {
            take_entity(line, out);
        } else if (c == '<') {
            take_tag(line, out);
        } else if (c == '*' && line.starts_with('*')) {
            line.remove_prefix(1);
        } else {
            out += c;
        }
    }
    return out;
}

}  // namespace cuwhy::text
