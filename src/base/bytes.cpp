#include "base/bytes.h"

#include <algorithm>

namespace cuwhy {
namespace {

/// Far above any real table of a binary. It keeps a false size from taking the machine's memory.
constexpr uint64_t kLargestRead = 256U << 20U;
constexpr uint64_t kSearchBlock = 64U << 10U;
constexpr uint64_t kPageSize = 4096;

}  // namespace

void throw_cut_short() { throw Damaged(msg("the file is cut short or damaged")); }

void ByteSource::read_into(uint64_t offset, std::span<char> out) {
    if (!Extent{offset, out.size()}.fits_in(size())) throw_cut_short();
    fill(offset, out);
}

std::string ByteSource::read(Extent extent) {
    if (!extent.fits_in(size())) throw_cut_short();
    if (extent.size > kLargestRead) throw Damaged(msg("the file claims a table of more than 256 MB"));
    std::string data(extent.size, '\0');
    fill(extent.offset, data);
    return data;
}

std::string ByteSource::read_up_to(Extent extent) {
    if (extent.offset > size()) throw_cut_short();
    return read({extent.offset, std::min(extent.size, size() - extent.offset)});
}

SliceSource::SliceSource(ByteSource& whole, Extent extent) : whole_(&whole), extent_(extent) {
    if (!extent.fits_in(whole.size())) throw_cut_short();
}

void PagedSource::fill(uint64_t offset, std::span<char> out) {
    if (out.size() > kPageSize) {
        whole_->read_into(offset, out);
        return;
    }
    while (!out.empty()) {
        const size_t copied = page_at(offset / kPageSize * kPageSize).copy(out.data(), out.size(), offset % kPageSize);
        out = out.subspan(copied);
        offset += copied;
    }
}

const std::string& PagedSource::page_at(uint64_t offset) {
    const auto kept = std::ranges::find(pages_, offset, &Page::offset);
    if (kept != pages_.end()) return kept->data;
    Page& page = pages_.at(oldest_++ % pages_.size());
    page.offset.reset();
    page.data.resize(std::min(kPageSize, size() - offset));
    whole_->read_into(offset, page.data);
    page.offset = offset;
    return page.data;
}

Finder::Finder(ByteSource& source, Extent where, std::string_view needle)
    : source_(&source), end_(where.end()), needle_(needle), block_offset_(where.offset) {
    if (!where.fits_in(source.size())) throw_cut_short();
}

std::optional<uint64_t> Finder::next(uint64_t from) {
    from = std::max(from, block_offset_);
    while (from + needle_.size() <= end_) {
        if (from + needle_.size() > block_offset_ + block_.size()) {
            block_offset_ = from;
            block_.resize(std::min(kSearchBlock, end_ - from));
            source_->read_into(from, block_);
        }
        const auto at = block_.find(needle_, from - block_offset_);
        if (at != std::string::npos) return block_offset_ + at;
        // A match may straddle two blocks.
        from = block_offset_ + block_.size() - needle_.size() + 1;
    }
    return std::nullopt;
}

}  // namespace cuwhy
