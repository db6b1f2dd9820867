#pragma once

#include <optional>

#include "binary/elf.h"
#include "binary/fatbin.h"

/// GPU code that stands in a file by itself, without a container.
namespace cuwhy::binary {

Image read_cubin(ByteSource& source, const Elf& elf);

/// Nothing unless the text starts as PTX does.
std::optional<Image> read_ptx(std::string_view start);

}  // namespace cuwhy::binary
