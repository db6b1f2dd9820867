#pragma once

#include <cstddef>
#include <string>
#include <string_view>

/// JSON looked at without parsing it: to bound it first, because it may be cut, or to spare a large fleet the time.
namespace cuwhy {

/// Finds where an object or a list ends, in a text that may come in pieces. Line ends do not count, wherever they
/// stand.
class JsonExtent {
public:
    /// The length up to and with the closing bracket; npos when that is still to come.
    size_t find_end_in(std::string_view piece);
    /// Throws InputError if what has come is past a limit on nesting or on the number of values.
    void check_limits() const;

private:
    std::ptrdiff_t depth_ = 0;
    std::ptrdiff_t deepest_ = 0;
    size_t keys_ = 0;
    size_t values_ = 0;
    bool in_string_ = false;
    bool escaped_ = false;
};

/// Both of those for a whole text. JSON from outside goes through this before it is parsed.
size_t measure_json(std::string_view text);

/// Takes a string's content and its closing quote off the front, and undoes its escapes.
std::string take_json_string(std::string_view& text);

}  // namespace cuwhy
