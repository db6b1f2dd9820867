#pragma once

#include <cstdint>

#include "binary/fatbin.h"

namespace cuwhy::binary {

enum class Format : uint8_t { other, elf, pe, archive, thin_archive, fatbin, ptx, zip };

/// By the content, never by the name.
Format format_of(ByteSource& source);

enum class Depth : uint8_t {
    sections,   // the sections that are meant for GPU code
    everywhere  // also among other data, where cuFFT and cuBLASLt keep most of theirs
};

/// The GPU code in one file, read from headers alone. A zip or a thin archive has none of its own.
std::vector<Container> read_gpu_code(ByteSource& source, Depth depth);

}  // namespace cuwhy::binary
