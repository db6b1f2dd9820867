#pragma once

#include <string>
#include <string_view>

namespace cuwhy::fleet {

/// A snapshot, split into what is this node's own and what its twins have too.
struct Likeness {
    /// Empty unless the text starts as `cuwhy snapshot` writes it.
    std::string name;
    /// That of its first GPU.
    std::string uuid;
    /// Of the rest: without the name, the UUIDs, the GPUs' load, the counters and the job's number.
    size_t hash = 0;
};

/// It is not parsed, which would take most of a large fleet's time.
Likeness likeness_of(std::string_view snapshot);

}  // namespace cuwhy::fleet
