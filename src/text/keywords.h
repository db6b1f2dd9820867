#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuwhy::text {

/// Pieces of text, in small letters, of which every match of an RE2 pattern has at least one. Empty when none can be
/// named. Looking for them is far cheaper than compiling the pattern, which RE2's own filter would do first.
std::vector<std::string> keywords_of(std::string_view pattern);

}  // namespace cuwhy::text
