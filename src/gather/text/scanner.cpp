#include "gather/text/scanner.h"

#include <utility>

#include "base/text.h"
#include "gather/text/traceback.h"

namespace cuwhy::gather {
namespace {

constexpr size_t kBlock = 512U << 10U;
/// Kept behind a match for its traceback, and ahead of it for its details.
constexpr size_t kMargin = 8U << 10U;
constexpr size_t kLongestExcerpt = 150;
constexpr size_t kMostKept = 48;
constexpr int kMostTracebacksTried = 8;
/// A signature that a log repeats without end has nothing more to tell.
constexpr size_t kMostMatches = 5000;

bool is_inside_character(std::string_view text, size_t at) {
    return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80;
}

std::string_view before_match(std::string_view block, const Match& match) {
    const size_t reach = std::min(match.begin, kMargin);
    return block.substr(match.begin - reach, reach);
}

/// The lines of a match; of long ones, the part around it.
std::string excerpt(std::string_view lines, size_t begin, size_t end) {
    if (lines.size() <= kLongestExcerpt) return std::string(trim(lines));
    const size_t room = kLongestExcerpt - std::min(kLongestExcerpt, end - begin);
    size_t first = begin <= room ? 0 : std::min(begin, lines.find(' ', begin - room / 3));
    size_t last = std::min(lines.size(), first + kLongestExcerpt);
    if (const auto gap = lines.rfind(' ', last); last < lines.size() && gap != std::string_view::npos && gap >= end)
        last = gap;
    while (is_inside_character(lines, first)) ++first;
    while (is_inside_character(lines, last)) ++last;
    return (first > 0 ? "..." : "") + std::string(trim(lines.substr(first, last - first))) +
           (last < lines.size() ? "..." : "");
}

}  // namespace

void Scanner::add(const CleanLine& line, size_t number) {
    lines_.push_back({block_offset_ + block_.size(), number, std::string(line.rank)});
    block_.append(line.text).push_back(' ');
    if (block_.size() < kBlock) return;

    scan(block_.size() - kMargin);
    const size_t dropped = block_.size() - 2 * kMargin;
    block_.erase(0, dropped);
    block_offset_ += dropped;
    lines_.erase(lines_.begin(), std::prev(std::ranges::upper_bound(lines_, block_offset_, {}, &LineStart::offset)));
}

std::vector<Sighting> Scanner::finish() {
    scan(block_.size());
    std::ranges::stable_sort(sightings_, {}, &Sighting::offset);
    tallies_.assign(rows_->size(), {});
    block_ = " ";
    block_offset_ = scanned_ = 0;
    lines_.clear();
    return std::exchange(sightings_, {});
}

/// Takes the matches that start before `limit`.
void Scanner::scan(size_t limit) {
    for (const int index : lines_.empty() ? std::vector<int>{} : signatures_.matching(block_)) {
        const auto row = static_cast<size_t>(index);
        Tally& tally = tallies_[row];
        tally.next_offset = std::max(tally.next_offset, scanned_);
        for (; tally.matches < kMostMatches && tally.next_offset - block_offset_ < limit; ++tally.matches) {
            auto match = signatures_.find(row, block_, tally.next_offset - block_offset_);
            if (!match || match->begin >= limit) break;
            // A pattern may end with the space that the next match starts with.
            tally.next_offset =
                block_offset_ + std::max(match->begin + 1, match->end - std::min<size_t>(match->end, 1));
            record(row, std::move(*match));
        }
    }
    scanned_ = block_offset_ + limit;
}

void Scanner::record(size_t row, Match match) {
    const catalog::Signature& signature = rows_->at(row);
    auto& kept = tallies_[row].kept;
    // Where a fact stands tells which state it belongs to, so its first few repeats are kept too.
    const auto same =
        std::ranges::find_if(kept, [&](size_t index) { return sightings_[index].symptom.values == match.values; });
    if (same != kept.end() && (!signature.symptom.empty() || kept.size() >= kMostKept / 2)) {
        Symptom& first = sightings_[*same].symptom;
        // Old releases print an error once as it happens, and again under its traceback.
        if (++first.count <= kMostTracebacksTried && first.is_failure && !first.frame)
            read_frames(before_match(block_, match), first);
        return;
    }
    if (kept.size() >= kMostKept || (signature.symptom.empty() && match.values.empty())) return;

    while (match.begin + 1 < match.end && block_[match.begin] == ' ') ++match.begin;
    const auto line_at = [&](size_t at) {
        return std::ranges::upper_bound(lines_, block_offset_ + at, {}, &LineStart::offset);
    };
    const auto& line = line_at(match.begin) == lines_.begin() ? lines_.front() : *std::prev(line_at(match.begin));
    const auto next_line = line_at(std::max(match.begin, match.end - std::min<size_t>(match.end, 2)));
    const size_t first = std::min(match.begin, line.offset - std::min(line.offset, block_offset_));
    const size_t last = next_line == lines_.end() ? block_.size() : next_line->offset - block_offset_;

    const std::string_view text = block_;
    Symptom symptom{.id = signature.symptom,
                    .is_failure = signature.kind == catalog::Signature::Kind::failure,
                    .text = excerpt(text.substr(first, last - first), match.begin - first, match.end - first),
                    .source = "line " + std::to_string(line.number) + (line.rank.empty() ? "" : ", rank " + line.rank),
                    .line = line.number,
                    .values = std::move(match.values)};
    if (symptom.is_failure)
        read_traceback(before_match(block_, match), text.substr(match.begin, last - match.begin), symptom);
    kept.push_back(sightings_.size());
    sightings_.push_back({&signature, std::move(symptom), block_offset_ + match.begin});
}

}  // namespace cuwhy::gather
