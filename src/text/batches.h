#pragma once

#include <deque>
#include <future>
#include <vector>

#include "text/cleaner.h"

namespace cuwhy::text {

/// Cleans the lines of a long text in batches, and hands them on in their order. A short one starts no thread.
class BatchCleaner {
public:
    using Handler = std::function<void(const CleanLine& line, size_t number)>;

    BatchCleaner(Handler handler, std::launch threads) : handler_(std::move(handler)), threads_(threads) {}

    void add(std::string_view line, size_t number);
    /// Hands on all that is left. Then another text may follow.
    void finish();

private:
    /// Lines, each after its rank, in one string.
    struct Batch {
        struct Line {
            size_t number;
            size_t rank_size;
            size_t size;
            bool is_warning;
        };

        void add(const CleanLine& line, size_t number);
        template <class Visit>
        void for_each(const Visit& visit) const;
        [[nodiscard]] Batch cleaned() const;

        std::string text;
        std::vector<Line> lines;
    };

    void hand_on_oldest();

    Handler handler_;
    std::launch threads_;
    Batch raw_;
    std::deque<std::future<Batch>> cleaning_;
};

}  // namespace cuwhy::text
