#pragma once

#include <cstdint>
#include <vector>

#include "binary/section.h"

namespace cuwhy::binary {

/// Whether this is a Windows program or DLL.
bool is_pe(ByteSource& source);

/// Their names are cut to eight characters.
std::vector<Section> pe_sections(ByteSource& source);

enum class PeMachine : uint16_t { x86 = 0x14C, amd64 = 0x8664 };
PeMachine pe_machine(ByteSource& source);

/// The DLLs that are loaded with it. Those that it loads only at their first use are left out.
std::vector<std::string> pe_imports(ByteSource& source);

}  // namespace cuwhy::binary
