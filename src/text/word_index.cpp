#include "text/word_index.h"

#include <algorithm>
#include <cstring>

namespace cuwhy::text {

size_t WordIndex::slot_of(const char* start) {
    constexpr uint64_t kCaseBits = 0x2020202020202020;
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    uint64_t bytes = 0;
    std::memcpy(&bytes, start, sizeof bytes);
    return static_cast<size_t>(((bytes | kCaseBits) * kGoldenRatio) >> (64 - kSlotBits));
}

void WordIndex::add(std::string_view word, size_t row) {
    slots_.resize(size_t{1} << kSlotBits);
    uint32_t& slot = slots_[slot_of(&word.front())];
    words_.push_back({word, row, slot});
    slot = static_cast<uint32_t>(words_.size());
}

std::vector<WordIndex::Hit> WordIndex::find_all(std::string_view text) const {
    const auto is_same = [](char c, char small) { return (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == small; };
    std::vector<Hit> hits;
    if (words_.empty()) return hits;
    for (size_t at = 0; at + kShortestWord <= text.size(); ++at) {
        for (uint32_t number = slots_[slot_of(&text[at])]; number != 0; number = words_[number - 1].next) {
            const Word& word = words_[number - 1];
            if (std::ranges::equal(text.substr(at, word.text.size()), word.text, is_same))
                hits.push_back({word.row, at});
        }
    }
    return hits;
}

}  // namespace cuwhy::text
