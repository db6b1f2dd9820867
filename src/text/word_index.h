#pragma once

#include <bitset>
#include <cstdint>
#include <string_view>
#include <vector>

namespace cuwhy::text {

/// Finds any of thousands of words, in any case, in one pass whose speed does not depend on their number.
class WordIndex {
public:
    static constexpr size_t kShortestWord = 8;

    struct Hit {
        size_t row;
        size_t at;
    };

    /// The word is in small letters, and must outlive this.
    void add(std::string_view word, size_t row);
    /// In the order of the text, give or take one byte.
    [[nodiscard]] std::vector<Hit> find_all(std::string_view text) const;

private:
    /// Only every second place of a text is looked at, so a word has an entry for its first byte and for its second.
    struct Entry {
        std::string_view word;
        uint32_t row;
        uint32_t hash;
        uint32_t skipped;
        /// The next with the same slot, counted from 1.
        uint32_t next;
    };

    static constexpr unsigned kHashBits = 18;
    static constexpr size_t kSlots = 4096;

    static size_t hash_of(std::string_view text, size_t at);
    void add_hits(std::string_view text, size_t at, size_t hash, std::vector<Hit>& hits) const;

    std::vector<Entry> entries_;
    /// It is small enough for the processor's nearest cache, and turns nearly every place away.
    std::bitset<size_t{1} << kHashBits> is_known_;
    /// The last entry of each, counted from 1.
    std::vector<uint32_t> slots_ = std::vector<uint32_t>(kSlots);
};

}  // namespace cuwhy::text
