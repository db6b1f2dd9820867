#pragma once

#include <string_view>

namespace cuwhy {

/// The length of the object or list at the start, up to its closing bracket; npos when it is cut short. Line ends do
/// not count, wherever they stand. Throws InputError past a limit on nesting or on the number of values, so that
/// JSON from outside is measured before it is parsed.
size_t measure_json(std::string_view text);

}  // namespace cuwhy
