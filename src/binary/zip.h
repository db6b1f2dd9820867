#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace cuwhy::binary {

constexpr std::string_view kZipMagic = "PK\x03\x04";

struct ZipMember {
    std::string name;
    uint64_t header_offset = 0;
    uint64_t packed_size = 0;
    uint64_t size = 0;
    uint32_t crc = 0;
    uint16_t method = 0;
    bool encrypted = false;
};

std::vector<ZipMember> zip_members(ByteSource& zip);

/// The member's content, inflated as it is read. Nothing is unpacked to disk or held whole in memory.
std::unique_ptr<ByteSource> open_zip_member(ByteSource& zip, const ZipMember& member);

}  // namespace cuwhy::binary
