#include "engine/suggest.h"

#include <numeric>
#include <utility>

#include "base/text.h"

namespace cuwhy::engine {
namespace {

size_t edit_distance(std::string_view one, std::string_view other) {
    std::vector<size_t> costs(other.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char letter : one) {
        size_t diagonal = costs[0]++;
        for (size_t i = 1; i < costs.size(); ++i) {
            const size_t replaced = diagonal + (letter == other[i - 1] ? 0 : 1);
            diagonal = std::exchange(costs[i], std::min({costs[i] + 1, costs[i - 1] + 1, replaced}));
        }
    }
    return costs.back();
}

}  // namespace

std::vector<std::string> similar_words(std::string_view typed, const std::vector<std::string>& known) {
    auto similar = known;
    std::erase_if(similar, [&](const std::string& word) {
        return edit_distance(typed, word) > 2 && (typed.size() < 3 || !contains(word, typed));
    });
    std::ranges::stable_sort(similar, {}, [&](const std::string& word) { return edit_distance(typed, word); });
    return similar;
}

}  // namespace cuwhy::engine
