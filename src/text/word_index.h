#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace cuwhy::text {

/// Finds any of thousands of words, in any case, in one pass whose speed does not depend on their number.
class WordIndex {
public:
    static constexpr size_t kShortestWord = sizeof(uint64_t);

    struct Hit {
        size_t row;
        size_t at;
    };

    /// The word is in small letters, and must outlive this.
    void add(std::string_view word, size_t row);
    /// In the order of the text.
    [[nodiscard]] std::vector<Hit> find_all(std::string_view text) const;

private:
    struct Word {
        std::string_view text;
        size_t row;
        /// The next with the same slot, counted from 1.
        uint32_t next;
    };

    static constexpr unsigned kSlotBits = 16;

    static size_t slot_of(const char* start);

    std::vector<Word> words_;
    /// By the hash of a word's first bytes: the last word that has it, counted from 1.
    std::vector<uint32_t> slots_;
};

}  // namespace cuwhy::text
