#include "fleet/json_text.h"

#include <utility>

#include "base/text.h"
#include "base/unicode.h"

namespace cuwhy::fleet {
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

/// Replaces the run of `characters` after each `marker`.
template <class StandIn>
std::string masked(std::string_view text, std::string_view marker, std::string_view characters, StandIn stand_in) {
    std::string result;
    for (auto at = text.find(marker); at != std::string_view::npos; at = text.find(marker)) {
        result += text.substr(0, at + marker.size());
        text.remove_prefix(at + marker.size());
        const auto value = text.substr(0, text.find_first_not_of(characters));
        if (!value.empty()) result += stand_in(value);
        text.remove_prefix(value.size());
    }
    return result.append(text);
}

}  // namespace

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

size_t ObjectEnd::find_in(std::string_view piece) {
    size_t length = 0;
    for (const char c : piece) {
        ++length;
        if (escaped_) {
            escaped_ = false;
        } else if (c == '"') {
            in_string_ = !in_string_;
        } else if (in_string_) {
            escaped_ = c == '\\';
        } else if (c == '{') {
            ++depth_;
        } else if (c == '}' && --depth_ == 0) {
            return length;
        }
    }
    return std::string_view::npos;
}

Likeness likeness_of(std::string_view snapshot) {
    constexpr std::string_view kName = R"(,"name":")";
    constexpr size_t kLongestHeader = 40;
    Likeness likeness;
    const auto header = before(snapshot.substr(0, kLongestHeader), kName);
    if (snapshot.substr(header.size()).starts_with(kName) && !contains(header, "[")) {
        snapshot.remove_prefix(header.size() + kName.size());
        likeness.name = take_json_string(snapshot);
    }
    // A variable may name one of the GPUs, so equal UUIDs stay equal.
    std::vector<std::string> uuids;
    const auto number_of = [&](std::string_view uuid) {
        constexpr size_t kMostUuids = 1000;
        if (uuids.size() < kMostUuids) add_once(uuids, std::string(uuid));
        return std::to_string(std::ranges::find(uuids, uuid) - uuids.begin());
    };
    std::string rest(snapshot);
    for (const auto* marker : {"GPU-", "MIG-"}) rest = masked(rest, marker, "0123456789abcdef-", number_of);
    // Where the load is a problem, the findings that `snapshot` wrote say so, and they stay in.
    if (contains(header, R"("snapshot":)")) {
        for (const auto* marker : {R"(used":)", R"(processes":)"})
            rest = masked(rest, marker, "0123456789", [](std::string_view /*count*/) { return "0"; });
    }
    if (!uuids.empty()) likeness.uuid = uuids.front();
    likeness.hash = std::hash<std::string>{}(rest.append(header));
    return likeness;
}

}  // namespace cuwhy::fleet
