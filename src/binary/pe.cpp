#include "binary/pe.h"

#include <algorithm>

namespace cuwhy::binary {
namespace {

constexpr std::string_view kSignature{"PE\0\0", 4};
constexpr uint64_t kDosHeaderSize = 64;
constexpr uint64_t kFileHeaderSize = 24;
constexpr uint64_t kSectionHeaderSize = 40;

uint64_t header_offset(ByteSource& source) {
    const auto dos_header = source.read({0, kDosHeaderSize});
    return Bytes(dos_header).u32(60);
}

}  // namespace

bool is_pe(ByteSource& source) {
    if (source.size() < kDosHeaderSize || source.read({0, 2}) != "MZ") return false;
    const Extent signature{header_offset(source), kSignature.size()};
    return signature.fits_in(source.size()) && source.read(signature) == kSignature;
}

std::vector<Section> pe_sections(ByteSource& source) {
    const Extent header_extent{header_offset(source), kFileHeaderSize};
    const auto header = source.read(header_extent);
    const uint64_t count = Bytes(header).u16(6);
    const auto table = source.read({header_extent.end() + Bytes(header).u16(20), count * kSectionHeaderSize});

    std::vector<Section> sections;
    for (uint64_t index = 0; index < count; ++index) {
        const Bytes entry = Bytes(table).slice(index * kSectionHeaderSize, kSectionHeaderSize);
        // The size in the file is rounded up, and the size in memory may include zeros that are not in the file.
        const Extent extent{entry.u32(20), std::min(entry.u32(8), entry.u32(16))};
        if (!extent.fits_in(source.size())) throw_cut_short();
        sections.push_back({std::string(entry.slice(0, 8).c_string(0)), extent});
    }
    return sections;
}

}  // namespace cuwhy::binary
