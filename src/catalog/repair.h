#pragma once

namespace cuwhy::catalog {

/// What the search for a fix needs to know of a cause.
struct Repair {};

}  // namespace cuwhy::catalog
