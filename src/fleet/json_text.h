#pragma once

#include <string>
#include <string_view>

/// JSON looked at without parsing it, which would take most of a large fleet's time.
namespace cuwhy::fleet {

/// Takes a string's content and its closing quote off the front, and undoes its escapes.
std::string take_json_string(std::string_view& text);

/// Finds where an object ends, in a text that comes in pieces.
class ObjectEnd {
public:
    /// The length up to and with the closing brace; npos when that is still to come.
    size_t find_in(std::string_view piece);

private:
    size_t depth_ = 0;
    bool in_string_ = false;
    bool escaped_ = false;
};

/// A snapshot, split into what is this node's own and what its twins have too.
struct Likeness {
    /// Empty unless the text starts as `cuwhy snapshot` writes it.
    std::string name;
    /// That of its first GPU.
    std::string uuid;
    /// Of the rest: without the name, the UUIDs and the GPUs' load.
    size_t hash = 0;
};
Likeness likeness_of(std::string_view snapshot);

}  // namespace cuwhy::fleet
