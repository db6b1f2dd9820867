#include "fleet/transcript.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "model/snapshot.h"

namespace cuwhy::fleet {
namespace {

constexpr std::string_view kSnapshotStart = R"({"schema")";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string in_brief(std::string_view words) {
    constexpr size_t kLongestWords = 200;
    // Ansible adds this to a program's last line.
    return std::string(trim(before(before(trim(words), "\n"), "non-zero return code").substr(0, kLongestWords)));
}

}  // namespace

void limit_nodes(size_t count) {
    constexpr size_t kMostNodes = 500'000;
    if (count > kMostNodes) throw InputError(msg("the fleet has more than 500,000 nodes or tasks"));
}

Transcript::Speaker& Transcript::speaker(std::string_view label) {
    if (const auto known = speakers_.find(label); known != speakers_.end()) return known->second;
    limit_nodes(speakers_.size() + 1);
    return speakers_.emplace(label, Speaker{.label = std::string(label)}).first->second;
}

void Transcript::add_line(std::string_view line, size_t number) {
    line_ = number;
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (contains(line, "\x1b[")) {
        add_plain_line(without_colours(line));
    } else {
        add_plain_line(line);
    }
}

void Transcript::add_plain_line(std::string_view line) {
    if (const auto heading = split_ansible_heading(line)) {
        under_heading_ = &speaker(heading->label);
        under_heading_->host = heading->label;
        hear(*under_heading_, heading->text);
        return;
    }
    const auto labelled = under_heading_ == nullptr ? split_label(line) : std::nullopt;
    if (!labelled) {
        hear(under_heading_ == nullptr ? speaker("") : *under_heading_, line);
    } else if (const auto failure = launch_failure(*labelled)) {
        Speaker& failed = speaker(failure->label.empty() ? failure->host : failure->label);
        failed.host = failure->host;
        if (failed.words.empty()) failed.words = in_brief(failure->words);
    } else {
        Speaker& from = speaker(labelled->label);
        if (labelled->text.starts_with("ssh: ")) from.host = from.label;
        hear(from, labelled->text);
    }
}

void Transcript::hear(Speaker& from, std::string_view text) {
    // A snapshot that starts also ends the one before it, so one that is cut costs only itself.
    while (!text.empty()) {
        if (text.starts_with(kSnapshotStart) || text == "{") hand_on(from);
        const auto part = text.substr(0, text.find(kSnapshotStart, 1));
        text.remove_prefix(part.size());
        if (from.length > 0 || part.starts_with(kSnapshotStart)) {
            add_piece(from, part);
        } else if (text.empty()) {
            hear_other(from, part);
        }
    }
}

void Transcript::hear_other(Speaker& from, std::string_view text) {
    if (const auto result = ansible_result(text); has_snapshot(result)) {
        from.first_line = line_;
        hand_on(from, result);
    } else if (!result.empty()) {
        from.words = in_brief(result);
        from.has_result = true;
    } else if (text = trim(text); text.starts_with('{')) {
        add_piece(from, text);
    } else if (!text.starts_with('"') && text.size() > 2 && (under_heading_ == nullptr || from.words.empty())) {
        // Ansible has the reason first. With the others, it follows the banner.
        from.words = in_brief(text);
    }
}

void Transcript::add_piece(Speaker& from, std::string_view piece) {
    if (from.length == 0) from.first_line = line_;
    const size_t end = from.extent.find_end_in(piece);
    piece = piece.substr(0, end);
    from.length += piece.size();
    if (end != std::string_view::npos || from.length >= kLongestSnapshot) {
        hand_on(from, piece);
        return;
    }
    auto known = pieces_.find(piece);
    if (known == pieces_.end()) known = pieces_.emplace(piece, 0).first;
    ++known->second;
    from.pieces.push_back(known);
}

void Transcript::hand_on(Speaker& from, std::string_view last_piece) {
    Reply reply{.label = from.label, .line = from.first_line, .is_too_long = from.length >= kLongestSnapshot};
    for (const auto piece : std::exchange(from.pieces, {})) {
        reply.snapshot += piece->first;
        if (--piece->second == 0) pieces_.erase(piece);
    }
    reply.snapshot += last_piece;
    from.length = 0;
    from.extent = {};
    if (!has_snapshot(reply.snapshot)) return;
    from.has_replied = true;
    has_task_numbers_ = has_task_numbers_ || to_int(from.label);
    handler_(reply);
}

void Transcript::finish() {
    for (auto& [label, from] : speakers_) hand_on(from);
    for (const auto& [label, from] : speakers_) {
        const bool is_file_of_tree = label.empty() && from.has_result;
        const bool is_node = !from.host.empty() || is_file_of_tree || (has_task_numbers_ && to_int(label));
        if (is_node && !from.has_replied)
            handler_({.label = from.host.empty() ? label : from.host, .words = from.words});
    }
}

}  // namespace cuwhy::fleet
