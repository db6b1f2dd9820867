#pragma once

#include <string>
#include <vector>

namespace cuwhy::engine {

/// The known words that `typed` may be a slip for, or a part of; the nearest first.
std::vector<std::string> similar_words(std::string_view typed, const std::vector<std::string>& known);

}  // namespace cuwhy::engine
