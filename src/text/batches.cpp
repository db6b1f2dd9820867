#include "text/batches.h"

#include <memory>
#include <utility>

namespace cuwhy::text {
namespace {

constexpr size_t kBatchSize = 256U << 10U;
constexpr size_t kMostLinesInBatch = 8192;
constexpr size_t kMostBatchesWaiting = 4;

}  // namespace

void BatchCleaner::Batch::add(const CleanLine& line, size_t number) {
    lines.push_back({number, line.rank.size(), line.text.size(), line.is_warning});
    if (!line.rank.empty()) text += line.rank;
    text += line.text;
}

template <class Visit>
void BatchCleaner::Batch::for_each(const Visit& visit) const {
    std::string_view rest = text;
    for (const Line& line : lines) {
        visit(CleanLine{rest.substr(line.rank_size, line.size), rest.substr(0, line.rank_size), line.is_warning},
              line.number);
        rest.remove_prefix(line.rank_size + line.size);
    }
}

BatchCleaner::Batch BatchCleaner::Batch::cleaned() const {
    Batch result;
    result.text.reserve(text.size());
    result.lines.reserve(lines.size());
    Cleaner cleaner;
    for_each([&](const CleanLine& raw, size_t number) {
        cleaner.clean(raw.text, [&](const CleanLine& line) { result.add(line, number); });
    });
    return result;
}

void BatchCleaner::add(std::string_view line, size_t number) {
    raw_.add({line, ""}, number);
    if (raw_.text.size() < kBatchSize && raw_.lines.size() < kMostLinesInBatch) return;
    Batch next;
    next.text.reserve(kBatchSize + kBatchSize / 16);
    next.lines.reserve(kMostLinesInBatch);
    // What std::async has moved into a thread that then cannot start is lost, so it gets a copy of a pointer.
    const auto full = std::make_shared<const Batch>(std::exchange(raw_, std::move(next)));
    cleaning_.push_back(std::async(threads_, &Batch::cleaned, full));
    if (cleaning_.size() > kMostBatchesWaiting) hand_on_oldest();
}

void BatchCleaner::finish() {
    while (!cleaning_.empty()) hand_on_oldest();
    std::exchange(raw_, {}).cleaned().for_each(handler_);
}

void BatchCleaner::hand_on_oldest() {
    auto oldest = std::move(cleaning_.front());
    cleaning_.pop_front();
    oldest.get().for_each(handler_);
}

}  // namespace cuwhy::text
