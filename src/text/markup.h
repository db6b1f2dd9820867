#pragma once

#include <string>
#include <string_view>

namespace cuwhy::text {

/// Without Markdown's bold and HTML's common tags, and with HTML's entities as the characters that they stand for.
std::string without_markup(std::string_view line);

}  // namespace cuwhy::text
