#include "fleet/launchers.h"

#include <array>

#include "base/text.h"
#include "model/json_scan.h"

namespace cuwhy::fleet {
namespace {

/// A host's name at the start, then the separator.
std::optional<Labelled> split_host(std::string_view line, std::string_view separator) {
    constexpr size_t kLongestLabel = 255;
    const auto is_of_a_name = [](char c) { return is_alphanumeric(c) || contains(".-_@", {&c, 1}); };
    const auto length = static_cast<size_t>(std::ranges::find_if_not(line, is_of_a_name) - line.begin());
    if (length == 0 || length > kLongestLabel || !line.substr(length).starts_with(separator)) return std::nullopt;
    return Labelled{line.substr(0, length), line.substr(length + separator.size())};
}

}  // namespace

std::optional<Labelled> split_label(std::string_view line) {
    auto split = split_host(line.substr(std::min(line.find_first_not_of(' '), line.size())), ": ");
    // srun pads its numbers, with spaces or with zeros.
    while (split && split->label.size() > 1 && split->label.starts_with('0') && to_int(split->label))
        split->label.remove_prefix(1);
    return split;
}

std::optional<Labelled> split_ansible_heading(std::string_view line) {
    auto split = split_host(line, " | ");
    const auto is_status = [&](const char* status) { return split->text.starts_with(status); };
    if (!split || std::ranges::none_of(std::array{"CHANGED", "SUCCESS", "FAILED", "UNREACHABLE"}, is_status))
        return std::nullopt;
    constexpr size_t kLongestStatus = 40;
    for (const std::string_view marker : {"=> {", "(stdout) ", "!: "}) {
        if (!contains(split->text.substr(0, kLongestStatus), marker)) continue;
        return Labelled{split->label, after(split->text, marker)};
    }
    return Labelled{split->label, ""};
}

std::optional<LaunchFailure> launch_failure(const Labelled& line) {
    if (line.label.starts_with("pdsh@")) {
        const auto host = split_host(line.text, ": ");
        return host ? std::optional(LaunchFailure{host->label, host->label, host->text}) : std::nullopt;
    }
    const auto host = line.label == "srun" ? split_host(after(line.text, "error: "), ": task") : std::nullopt;
    if (!host) return std::nullopt;
    return LaunchFailure{host->label, leading_number(after(host->text, " ")), after(host->text, ": ")};
}

std::string ansible_result(std::string_view line) {
    for (const auto* key : {R"("stdout": ")", R"("stderr": ")", R"("msg": ")"}) {
        auto value = after(line, key);
        if (auto text = take_json_string(value); !text.empty()) return text;
    }
    return "";
}

std::string without_colours(std::string_view line) {
    std::string plain;
    for (; !line.empty(); line = after(after(line, "\x1b["), "m")) plain += before(line, "\x1b[");
    return plain;
}

}  // namespace cuwhy::fleet
