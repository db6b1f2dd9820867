#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_alphanumeric(char c) { return is_digit(c) || is_letter(c); }
constexpr bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

template <class Range, class Value>
bool includes(const Range& range, const Value& value) {
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <class T>
void add_once(std::vector<T>& list, T value) {
    if (!includes(list, value)) list.push_back(std::move(value));
}

template <class T>
void append(std::vector<T>& list, std::vector<T> more) {
    list.insert(list.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

std::string_view trim(std::string_view text, std::string_view unwanted = " \t\r\n");
std::string lower(std::string_view text);
/// Where `word`, which is in small letters and not empty, next stands; or npos.
size_t find_in_any_case(std::string_view text, std::string_view word, size_t from = 0);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
/// Drops empty pieces.
std::vector<std::string_view> words(std::string_view text, std::string_view separators = " \t\r\n");
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// The text up to the first `marker`; all of it when there is none.
std::string_view before(std::string_view text, std::string_view marker);
/// The text past the first `marker`; empty when there is none.
std::string_view after(std::string_view text, std::string_view marker);
/// The run of digits and dots at the start, without a final dot.
std::string_view leading_number(std::string_view text);

/// The whole text as a number that is not negative.
std::optional<int> to_int(std::string_view text, int base = 10);

/// The value on the first line that reads `key`, then `separator`, then the value.
std::optional<std::string_view> value_of(std::string_view text, std::string_view key, char separator);

}  // namespace cuwhy
