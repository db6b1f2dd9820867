#pragma once

#include "model/facts.h"

namespace cuwhy {

struct Snapshot {
    /// Empty when it was given none.
    std::string name;
    Facts facts;
};

/// From one JSON object: the line of `snapshot`, or the output of `check --json`. Throws InputError, with the reason
/// alone, for one that is cut, is no snapshot, or is of a newer format.
Snapshot parse_snapshot(std::string_view json);

}  // namespace cuwhy
