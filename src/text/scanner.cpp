#include "text/scanner.h"

#include <utility>

#include "base/text.h"
#include "text/traceback.h"

namespace cuwhy::text {
namespace {

constexpr size_t kBlock = 512U << 10U;
/// Kept behind a match for its traceback, and ahead of it for its details.
constexpr size_t kMargin = 8U << 10U;
constexpr size_t kMostBlocksWaiting = 3;
constexpr size_t kLongestExcerpt = 150;
constexpr size_t kSurroundings = 600;
constexpr size_t kMostKept = 48;
constexpr int kMostTracebacksTried = 8;
/// A wording that a log repeats without end has nothing more to tell.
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
    Block& block = blocks_.back();
    block.lines.push_back({block.offset + block.text.size(), number, std::string(line.rank)});
    block.text.append(line.text).push_back(' ');
    if (block.text.size() < kBlock) return;

    block.limit = block.offset + block.text.size() - kMargin;
    block.places = std::async(threads_, [this, &block] { return matcher_.places(block.text); });
    Block& next = blocks_.emplace_back();
    next.offset = block.limit - kMargin;
    next.text.reserve(kBlock + kMargin);
    next.text.assign(block.text, next.offset - block.offset);
    next.lines.reserve(block.lines.size());
    next.lines.assign(std::prev(std::ranges::upper_bound(block.lines, next.offset, {}, &LineStart::offset)),
                      block.lines.end());
    if (blocks_.size() > kMostBlocksWaiting + 1) scan_oldest();
}

std::vector<Sighting> Scanner::finish() {
    blocks_.back().limit = blocks_.back().offset + blocks_.back().text.size();
    while (!blocks_.empty()) scan_oldest();
    std::ranges::stable_sort(sightings_, {}, &Sighting::offset);
    tallies_.assign(rows_->size(), {});
    blocks_.emplace_back();
    scanned_ = 0;
    return std::exchange(sightings_, {});
}

void Scanner::scan_oldest() {
    Block& block = blocks_.front();
    if (!block.lines.empty()) {
        for (const Occurrence place : block.places.valid() ? block.places.get() : matcher_.places(block.text))
            scan(block, place);
    }
    scanned_ = block.limit;
    blocks_.pop_front();
}

void Scanner::scan(const Block& block, Occurrence place) {
    Tally& tally = tallies_[place.row];
    tally.next_offset = std::max(tally.next_offset, scanned_);
    for (; tally.matches < kMostMatches; ++tally.matches) {
        place.begin = std::max(place.begin, tally.next_offset - block.offset);
        auto match = place.begin < place.end ? matcher_.find(block.text, place) : std::nullopt;
        if (!match || block.offset + match->begin >= block.limit) break;
        // A pattern may end with the space that the next match starts with.
        tally.next_offset = block.offset + std::max(match->begin + 1, match->end - std::min<size_t>(match->end, 1));
        record(block, place.row, std::move(*match));
    }
}

void Scanner::record(const Block& block, size_t row, Match match) {
    const std::string_view text = block.text;
    const auto& lines = block.lines;
    const catalog::Wording& wording = rows_->at(row);
    while (match.begin + 1 < match.end && text[match.begin] == ' ') ++match.begin;
    const auto line_at = [&](size_t at) {
        return std::ranges::upper_bound(lines, block.offset + at, {}, &LineStart::offset);
    };
    const auto& line = line_at(match.begin) == lines.begin() ? lines.front() : *std::prev(line_at(match.begin));
    const auto next_line = line_at(std::max(match.begin, match.end - std::min<size_t>(match.end, 2)));
    const size_t first = std::min(match.begin, line.offset - std::min(line.offset, block.offset));
    const size_t last = next_line == lines.end() ? text.size() : next_line->offset - block.offset;

    if (wording.kind == catalog::Wording::Kind::failure && is_in_source_code(text.substr(first, match.begin - first)))
        return;

    auto& kept = tallies_[row].kept;
    // Where a fact stands tells which state it belongs to, so its first few repeats are kept too.
    const auto same =
        std::ranges::find_if(kept, [&](size_t index) { return sightings_[index].symptom.values == match.values; });
    if (same != kept.end() && (!wording.symptom.empty() || kept.size() >= kMostKept / 2)) {
        Symptom& earlier = sightings_[*same].symptom;
        // Old releases print an error once as it happens, and again under its traceback.
        if (++earlier.count <= kMostTracebacksTried && earlier.is_failure && !earlier.frame)
            read_frames(before_match(text, match), earlier);
        return;
    }
    if (kept.size() >= kMostKept || (wording.symptom.empty() && match.values.empty())) return;

    Symptom symptom{.id = std::string(wording.symptom),
                    .is_failure = wording.kind == catalog::Wording::Kind::failure,
                    .text = excerpt(text.substr(first, last - first), match.begin - first, match.end - first),
                    .source = "line " + std::to_string(line.number) + (line.rank.empty() ? "" : ", rank " + line.rank),
                    .line = line.number,
                    .values = std::move(match.values)};
    if (last - first > kLongestExcerpt) {
        const size_t start = std::max(first, match.begin - std::min(match.begin, kSurroundings));
        symptom.surroundings = text.substr(start, std::min(last, match.begin + kSurroundings) - start);
    }
    if (symptom.is_failure)
        read_traceback(before_match(text, match), text.substr(match.begin, last - match.begin), extensions_, symptom);
    kept.push_back(sightings_.size());
    sightings_.push_back({&wording, std::move(symptom), block.offset + match.begin});
}

}  // namespace cuwhy::text
