#include "binary/elf.h"

#include <algorithm>

namespace cuwhy::binary {
namespace {

constexpr uint32_t kSectionNull = 0;
constexpr uint32_t kSectionNoBits = 8;
constexpr uint16_t kIndexElsewhere = 0xFFFF;
/// Longer names belong to no section that matters here.
constexpr size_t kLongestSectionName = 32;
constexpr uint64_t kMostSections = 1'000'000;

}  // namespace

Elf::Elf(ByteSource& source) : source_(&source) {
    const auto data = source.read_up_to({0, 64});
    const Bytes header(data);
    if (header.text(0, kElfMagic.size()) != kElfMagic) throw Damaged(msg("the file is not a library"));
    if (header.u8(5) != 1) throw Damaged(msg("the file is not for a little-endian processor"));
    wide_ = header.u8(4) != 1;
    abi_version_ = header.u8(8);
    machine_ = Machine{header.u16(18)};
    flags_ = header.u32(wide_ ? 48 : 36);
    if (word(header, 32, 40) == 0) {
        check_segments(header);
    } else {
        read_sections(header);
    }
}

uint64_t Elf::word(Bytes bytes, uint64_t at32, uint64_t at64) const {
    return wide_ ? bytes.u64(at64) : bytes.u32(at32);
}

void Elf::read_sections(Bytes header) {
    const uint64_t table_offset = word(header, 32, 40);
    const uint64_t entry_size = header.u16(wide_ ? 58 : 46);
    uint64_t count = header.u16(wide_ ? 60 : 48);
    uint64_t names_index = header.u16(wide_ ? 62 : 50);
    if (count == 0 || names_index == kIndexElsewhere) {
        // Numbers too large for the header stand in the first entry.
        const auto first = source_->read({table_offset, entry_size});
        if (count == 0) count = word(Bytes(first), 20, 32);
        if (names_index == kIndexElsewhere) names_index = Bytes(first).u32(wide_ ? 40 : 24);
    }
    if (entry_size == 0 || count > source_->size() / entry_size) throw_cut_short();
    if (count > kMostSections) throw Damaged(msg("the file has more than 1,000,000 sections"));

    const auto table = source_->read({table_offset, count * entry_size});
    const auto entry = [&](uint64_t index) { return Bytes(table).slice(index * entry_size, entry_size); };
    const auto extent = [&](Bytes section) { return Extent{word(section, 16, 24), word(section, 20, 32)}; };
    const auto names = source_->read(extent(entry(names_index)));
    sections_.reserve(count);
    for (uint64_t index = 0; index < count; ++index) {
        const Bytes section = entry(index);
        if (section.u32(4) == kSectionNull || section.u32(4) == kSectionNoBits) continue;
        // A cubin also has sections that describe the GPU's memory, and so take no room in the file.
        if (machine_ != Machine::cuda && !extent(section).fits_in(source_->size())) throw_cut_short();
        const auto name = Bytes(std::string_view(names).substr(0, section.u32(0) + kLongestSectionName));
        sections_.push_back({std::string(name.c_string(section.u32(0))), extent(section)});
    }
}

void Elf::check_segments(Bytes header) const {
    const uint64_t entry_size = header.u16(wide_ ? 54 : 42);
    const uint64_t count = header.u16(wide_ ? 56 : 44);
    const auto table = source_->read({word(header, 28, 32), count * entry_size});
    for (uint64_t index = 0; index < count; ++index) {
        const Bytes segment = Bytes(table).slice(index * entry_size, entry_size);
        if (!Extent{word(segment, 4, 8), word(segment, 16, 32)}.fits_in(source_->size())) throw_cut_short();
    }
}

const Section* Elf::section(std::string_view name) const {
    const auto found = std::ranges::find(sections_, name, &Section::name);
    return found == sections_.end() ? nullptr : &*found;
}

}  // namespace cuwhy::binary
