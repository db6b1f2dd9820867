#pragma once

#include <deque>
#include <future>

#include "text/cleaner.h"
#include "text/matcher.h"
#include "text/traceback.h"

namespace cuwhy::text {

/// A wording that was seen. For a row that only states facts, the symptom has no id.
struct Sighting {
    const catalog::Wording* wording = nullptr;
    Symptom symptom;
    /// In the cleaned text, where wrapping makes no difference.
    size_t offset = 0;
};

/// Looks for every wording in a text of any length, block by block. Lines are joined by a space, so a message
/// reads the same however it was wrapped.
class Scanner {
public:
    Scanner(const catalog::Wordings& wordings, std::launch threads)
        : threads_(threads),
          rows_(&wordings.all()),
          matcher_(wordings),
          extensions_(wordings.expanded("%X")),
          tallies_(rows_->size()) {}

    void add(const CleanLine& line, size_t number);
    /// In the order of the text. A repeated one is counted, and kept once. Then another text may follow.
    std::vector<Sighting> finish();

private:
    struct LineStart {
        size_t offset;
        size_t number;
        std::string rank;
    };
    /// Blocks overlap. Each has the matches that start between the last one's `limit` and its own.
    struct Block {
        std::string text = " ";
        size_t offset = 0;
        size_t limit = 0;
        std::vector<LineStart> lines;
        std::future<std::vector<Occurrence>> places;
    };
    struct Tally {
        size_t matches = 0;
        size_t next_offset = 0;
        std::vector<size_t> kept;
    };

    void scan_oldest();
    void scan(const Block& block, Occurrence place);
    void record(const Block& block, size_t row, Match match);

    std::launch threads_;
    const std::vector<catalog::Wording>* rows_;
    Matcher matcher_;
    ExtensionFinder extensions_;
    std::vector<Tally> tallies_;
    std::vector<Sighting> sightings_;

    size_t scanned_ = 0;
    /// The last is being filled. Other threads are finding the places in those before it.
    std::deque<Block> blocks_{1};
};

}  // namespace cuwhy::text
