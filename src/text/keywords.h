#pragma once

#include <string>
#include <string_view>

namespace cuwhy::text {

constexpr std::string_view kBetweenKeywords = "\t";
constexpr std::string_view kBetweenKeywordSets = "\v";

/// A few sets of words in small letters, the rarest set first. Every match of the RE2 pattern has a word of each set.
/// Empty when none can be named. Looking for them is far cheaper than compiling the pattern, which RE2's own filter
/// would do first.
std::string keywords_of(std::string_view pattern);

}  // namespace cuwhy::text
