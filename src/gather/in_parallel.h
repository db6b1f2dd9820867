#pragma once

#include <atomic>
#include <future>
#include <vector>

namespace cuwhy::gather {

/// On a second thread. Where none can be started, the work is done when its result is asked for.
template <class Work>
auto meanwhile(Work work) {
    return std::async(std::launch::async | std::launch::deferred, std::move(work));
}

/// What `read` gives for each item, in their order. Two threads share the work, so `read` must change nothing.
template <class Item, class Reader>
auto read_each(const std::vector<Item>& items, Reader read) {
    std::vector<decltype(read(items.front()))> results(items.size());
    std::atomic<size_t> next = 0;
    const auto work = [&] {
        for (size_t index = next++; index < items.size(); index = next++) results[index] = read(items[index]);
    };
    auto helper = meanwhile(work);
    work();
    helper.get();
    return results;
}

}  // namespace cuwhy::gather
