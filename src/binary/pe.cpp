#include "binary/pe.h"

#include <algorithm>

#include "binary/limits.h"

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

struct MappedSection {
    Section section;
    uint64_t address = 0;
};

std::vector<MappedSection> mapped_sections(ByteSource& source) {
    const Extent header_extent{header_offset(source), kFileHeaderSize};
    const auto header = source.read(header_extent);
    const uint64_t count = Bytes(header).u16(6);
    const auto table = source.read({header_extent.end() + Bytes(header).u16(20), count * kSectionHeaderSize});

    std::vector<MappedSection> sections;
    for (uint64_t index = 0; index < count; ++index) {
        const Bytes entry = Bytes(table).slice(index * kSectionHeaderSize, kSectionHeaderSize);
        // The size in the file is rounded up, and the size in memory may include zeros that are not in the file.
        const Extent extent{entry.u32(20), std::min(entry.u32(8), entry.u32(16))};
        if (!extent.fits_in(source.size())) throw_cut_short();
        sections.push_back({{std::string(entry.slice(0, 8).c_string(0)), extent}, entry.u32(12)});
    }
    return sections;
}

/// Fewer bytes at the end of a section.
std::string read_mapped(ByteSource& source, const std::vector<MappedSection>& sections, Extent wanted) {
    for (const auto& [section, address] : sections) {
        const uint64_t into = wanted.offset - address;
        if (into < section.extent.size)
            return source.read({section.extent.offset + into, std::min(wanted.size, section.extent.size - into)});
    }
    throw_cut_short();
}

/// Zero when it imports nothing.
uint64_t import_table_address(ByteSource& source) {
    constexpr uint16_t kWideHeader = 0x20B;
    const auto header = source.read_up_to({header_offset(source) + kFileHeaderSize, 128});
    // The list of tables starts with their count. The imports are the second.
    const uint64_t list = Bytes(header).u16(0) == kWideHeader ? 108 : 92;
    return Bytes(header).u32(list) > 1 ? Bytes(header).u32(list + 12) : 0;
}

}  // namespace

bool is_pe(ByteSource& source) {
    if (source.size() < kDosHeaderSize || source.read({0, 2}) != "MZ") return false;
    const Extent signature{header_offset(source), kSignature.size()};
    return signature.fits_in(source.size()) && source.read(signature) == kSignature;
}

std::vector<Section> pe_sections(ByteSource& source) {
    std::vector<Section> sections;
    for (auto& mapped : mapped_sections(source)) sections.push_back(std::move(mapped.section));
    return sections;
}

PeMachine pe_machine(ByteSource& source) {
    const auto header = source.read({header_offset(source), kFileHeaderSize});
    return static_cast<PeMachine>(Bytes(header).u16(4));
}

std::vector<std::string> pe_imports(ByteSource& source) {
    constexpr uint64_t kImportSize = 20;
    constexpr uint64_t kLargestTable = (kMostDynamicEntries + 1) * kImportSize;
    constexpr uint64_t kLongestDllName = 260;
    const auto sections = mapped_sections(source);
    const uint64_t address = import_table_address(source);
    const auto table = address == 0 ? "" : read_mapped(source, sections, {address, kLargestTable});
    std::vector<std::string> names;
    for (uint64_t at = 0; at + kImportSize <= table.size() && Bytes(table).u32(at + 12) != 0; at += kImportSize) {
        limit_dynamic_entries(names.size() + 1);
        const auto name = read_mapped(source, sections, {Bytes(table).u32(at + 12), kLongestDllName});
        names.emplace_back(Bytes(name).c_string(0));
    }
    return names;
}

}  // namespace cuwhy::binary
