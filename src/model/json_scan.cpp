#include "model/json_scan.h"

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace cuwhy {
namespace {

char32_t take_code_unit(std::string_view& text) {
    const auto digits = text.substr(0, 4);
    text.remove_prefix(digits.size());
    return static_cast<char32_t>(to_int(digits, 16).value_or('?'));
}

/// What follows `\u`. A character beyond 16 bits is written as two.
char32_t take_code_point(std::string_view& text) {
    const char32_t first = take_code_unit(text);
    if (first < 0xD800 || first > 0xDBFF || !text.starts_with("\\u")) return first;
    text.remove_prefix(2);
    return 0x10000 + ((first & 0x3FFU) << 10U) + (take_code_unit(text) & 0x3FFU);
}

}  // namespace

size_t JsonExtent::find_end_in(std::string_view piece) {
    size_t length = 0;
    for (const char c : piece) {
        ++length;
        if (escaped_) {
            escaped_ = c == '\r' || c == '\n';
        } else if (c == '"') {
            in_string_ = !in_string_;
        } else if (in_string_) {
            escaped_ = c == '\\';
        } else if (c == ':') {
            ++keys_;
        } else if (c == ',') {
            ++values_;
        } else if (c == '{' || c == '[') {
            ++values_;
            deepest_ = std::max(deepest_, ++depth_);
        } else if ((c == '}' || c == ']') && --depth_ <= 0) {
            return length;
        }
    }
    return std::string_view::npos;
}

void JsonExtent::check_limits() const {
    constexpr ptrdiff_t kDeepest = 32;
    // The time to parse an object grows with the square of its keys.
    constexpr size_t kMostKeys = 30'000;
    constexpr size_t kMostValues = 100'000;
    if (deepest_ > kDeepest) throw InputError(msg("it is nested too deep: more than 32 levels"));
    if (keys_ > kMostKeys || values_ > kMostValues)
        throw InputError(msg("it has more than 30,000 keys, or more than 100,000 values"));
}

size_t measure_json(std::string_view text) {
    JsonExtent extent;
    const size_t length = extent.find_end_in(text);
    extent.check_limits();
    return length;
}

std::string take_json_string(std::string_view& text) {
    const auto take = [&] {
        const char c = text.front();
        text.remove_prefix(1);
        return c;
    };
    std::string content;
    while (!text.empty()) {
        const char c = take();
        if (c == '"') break;
        if (c != '\\' || text.empty()) {
            content += c;
        } else if (const char code = take(); code == 'u') {
            append_character(content, take_code_point(text));
        } else {
            const size_t known = std::string_view("nrtbf").find(code);
            content += known == std::string_view::npos ? code : std::string_view("\n\r\t\b\f")[known];
        }
    }
    return content;
}

}  // namespace cuwhy
