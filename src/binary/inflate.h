#pragma once

#include <cstdint>
#include <memory>

#include "base/bytes.h"

namespace cuwhy::binary {

/// A deflate stream that can be read at any offset in bounded memory. Reading its last byte verifies the checksum.
std::unique_ptr<ByteSource> inflate(ByteSource& source, Extent packed, uint64_t size, uint32_t crc);

}  // namespace cuwhy::binary
