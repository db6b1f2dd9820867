#pragma once

#include "model/facts.h"

namespace cuwhy {

constexpr int kSnapshotFormat = 1;

struct Snapshot {
    /// Empty when it was given none.
    std::string name;
    Facts facts;
    /// Kept apart: among the facts, they would mean that --build was asked for.
    std::optional<BuildTools> build_tools;
};

/// Whether a text has the start of a snapshot in it, whole or not.
bool has_snapshot(std::string_view text);

/// From the first such object in a text: the line of `snapshot`, or the output of `check --json`. Throws InputError,
/// with the reason alone, for one that is cut, is no snapshot, or is of a newer format.
Snapshot parse_snapshot(std::string_view text);

}  // namespace cuwhy
