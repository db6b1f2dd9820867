#pragma once

#include <string>

#include "base/bytes.h"

namespace cuwhy::binary {

/// A named part of an ELF or PE file that has bytes in the file.
struct Section {
    std::string name;
    Extent extent;
};

}  // namespace cuwhy::binary
