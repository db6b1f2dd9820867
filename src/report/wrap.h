#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuwhy::report {

/// Breaks at spaces, and between the characters of Chinese and Japanese, which have none. A word or a path is never
/// broken, so that it can be copied. The widths are the columns that the first and the other lines may take.
std::vector<std::string> wrap(std::string_view text, size_t first_width, size_t width);

/// With spaces after it, up to that many columns.
std::string padded(std::string text, size_t width);

}  // namespace cuwhy::report
