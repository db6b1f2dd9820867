#include "text/word_index.h"

#include <algorithm>
#include <cstring>

namespace cuwhy::text {
namespace {

constexpr size_t kHashedBytes = WordIndex::kShortestWord - 1;

}  // namespace

size_t WordIndex::hash_of(std::string_view text, size_t at) {
    constexpr uint64_t kCaseBits = 0x2020202020202020;
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    uint64_t bytes = 0;
    // Eight bytes take one instruction. The shift drops the last.
    if (at + sizeof bytes <= text.size()) [[likely]] {
        std::memcpy(&bytes, &text[at], sizeof bytes);
    } else {
        std::memcpy(&bytes, &text[at], kHashedBytes);
    }
    return static_cast<size_t>(((bytes | kCaseBits) * (kGoldenRatio << 8U)) >> (64 - kHashBits));
}

void WordIndex::add(std::string_view word, size_t row) {
    for (const uint32_t skipped : {0U, 1U}) {
        const size_t hash = hash_of(word, skipped);
        is_known_.set(hash);
        entries_.push_back(
            {word, static_cast<uint32_t>(row), static_cast<uint32_t>(hash), skipped, slots_[hash % kSlots]});
        slots_[hash % kSlots] = static_cast<uint32_t>(entries_.size());
    }
}

void WordIndex::add_hits(std::string_view text, size_t at, size_t hash, std::vector<Hit>& hits) const {
    const auto is_same = [](char c, char small) { return (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == small; };
    for (uint32_t number = slots_[hash % kSlots]; number != 0; number = entries_[number - 1].next) {
        const Entry& entry = entries_[number - 1];
        const size_t start = at - entry.skipped;
        if (entry.hash == hash && at >= entry.skipped &&
            std::ranges::equal(text.substr(start, entry.word.size()), entry.word, is_same))
            hits.push_back({entry.row, start});
    }
}

std::vector<WordIndex::Hit> WordIndex::find_all(std::string_view text) const {
    std::vector<Hit> hits;
    for (size_t at = 0; at + kHashedBytes <= text.size(); at += 2) {
        if (const size_t hash = hash_of(text, at); is_known_[hash]) [[unlikely]]
            add_hits(text, at, hash, hits);
    }
    return hits;
}

}  // namespace cuwhy::text
