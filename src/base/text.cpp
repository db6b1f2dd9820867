#include "base/text.h"

#include <array>
#include <bitset>
#include <charconv>
#include <cstdint>

namespace cuwhy {
namespace {

constexpr size_t kUsualPieces = 20;

/// find_first_of would call memchr for every character of the text.
class CharacterSet {
public:
    explicit CharacterSet(std::string_view characters) {
        for (const char c : characters) members_[static_cast<unsigned char>(c)] = true;
    }
    bool operator()(char c) const { return members_[static_cast<unsigned char>(c)]; }

private:
    std::bitset<256> members_;
};

char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

std::string_view trim(std::string_view text, std::string_view unwanted) {
    // Most texts need no trimming, so the set is not worth building.
    const auto is_unwanted = [&](char c) { return std::ranges::find(unwanted, c) != unwanted.end(); };
    while (!text.empty() && is_unwanted(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_unwanted(text.back())) text.remove_suffix(1);
    return text;
}

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = lower_letter(c);
    return result;
}

/// Horspool's search: the last byte under the word tells how far the word can move on.
size_t find_in_any_case(std::string_view text, std::string_view word, size_t from) {
    const size_t length = std::min<size_t>(word.size(), UINT8_MAX);
    std::array<uint8_t, 256> steps{};
    steps.fill(static_cast<uint8_t>(length));
    const auto step_for = [&](char c) -> uint8_t& { return steps.at(static_cast<unsigned char>(c)); };
    for (size_t index = 0; index + 1 < length; ++index) {
        step_for(word[index]) = static_cast<uint8_t>(length - 1 - index);
        if (is_letter(word[index])) step_for(static_cast<char>(word[index] - 'a' + 'A')) = step_for(word[index]);
    }
    for (size_t at = std::min(from, text.size()); at + word.size() <= text.size();
         at += step_for(text[at + length - 1])) {
        if (lower_letter(text[at + length - 1]) == word[length - 1] &&
            std::ranges::equal(text.substr(at, word.size()), word, {}, lower_letter))
            return at;
    }
    return std::string_view::npos;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    while (contains(text, from)) {
        result.append(before(text, from)).append(to);
        text = after(text, from);
    }
    return result.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    pieces.reserve(kUsualPieces);
    for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

std::vector<std::string_view> words(std::string_view text, std::string_view separators) {
    const CharacterSet is_separator(separators);
    std::vector<std::string_view> pieces;
    pieces.reserve(kUsualPieces);
    for (auto start = std::ranges::find_if_not(text, is_separator); start != text.end();) {
        const auto end = std::find_if(start, text.end(), is_separator);
        pieces.emplace_back(start, end);
        start = std::find_if_not(end, text.end(), is_separator);
    }
    return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    std::string result;
    for (const auto& piece : pieces) {
        if (&piece != &pieces.front()) result += separator;
        result += piece;
    }
    return result;
}

std::string_view before(std::string_view text, std::string_view marker) { return text.substr(0, text.find(marker)); }

std::string_view after(std::string_view text, std::string_view marker) {
    const auto at = text.find(marker);
    return at == std::string_view::npos ? std::string_view{} : text.substr(at + marker.size());
}

std::string_view leading_number(std::string_view text) {
    text = {text.begin(), std::ranges::find_if(text, [](char c) { return !is_digit(c) && c != '.'; })};
    while (text.ends_with('.')) text.remove_suffix(1);
    return text;
}

std::optional<int> to_int(std::string_view text, int base) {
    if (text.empty() || text.front() == '-') return std::nullopt;
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
    return value;
}

std::optional<std::string_view> value_of(std::string_view text, std::string_view key, char separator) {
    for (const auto line : split(text, '\n')) {
        const auto at = line.find(separator);
        if (at != std::string_view::npos && trim(line.substr(0, at)) == key) return trim(line.substr(at + 1));
    }
    return std::nullopt;
}

}  // namespace cuwhy
