#pragma once

#include <string_view>

namespace cuwhy::text {

/// What launchers, loggers and progress bars have put in front of a line, with the space after it. The line has no
/// white space but single spaces.
std::string_view prefixes_of(std::string_view line);

bool is_of_a_warning(std::string_view prefixes);

}  // namespace cuwhy::text
