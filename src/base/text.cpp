#include "base/text.h"

#include <bitset>
#include <charconv>

namespace cuwhy {

namespace {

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

}  // namespace

std::string_view trim(std::string_view text, std::string_view unwanted) {
    const CharacterSet is_unwanted(unwanted);
    while (!text.empty() && is_unwanted(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_unwanted(text.back())) text.remove_suffix(1);
    return text;
}

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return result;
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
    text = text.substr(0, text.find_first_not_of("0123456789."));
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
