#pragma once

#include <vector>

#include "binary/section.h"

namespace cuwhy::binary {

/// Whether this is a Windows program or DLL.
bool is_pe(ByteSource& source);

/// Their names are cut to eight characters.
std::vector<Section> pe_sections(ByteSource& source);

}  // namespace cuwhy::binary
