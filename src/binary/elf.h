#pragma once

#include <cstdint>
#include <vector>

#include "binary/section.h"

namespace cuwhy::binary {

constexpr std::string_view kElfMagic = "\177ELF";

/// A little-endian ELF file. Opening it reads the header and the section table, and throws Damaged when they
/// promise more than the file holds.
class Elf {
public:
    enum class Machine : uint16_t { x86_64 = 62, aarch64 = 183, cuda = 190 };

    explicit Elf(ByteSource& source);

    [[nodiscard]] Machine machine() const { return machine_; }
    [[nodiscard]] uint8_t abi_version() const { return abi_version_; }
    [[nodiscard]] uint32_t flags() const { return flags_; }

    /// Empty when the section table was stripped.
    [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
    [[nodiscard]] const Section* section(std::string_view name) const;

private:
    void read_sections(Bytes header);
    void check_segments(Bytes header) const;
    /// An address or a size, whose place and width depend on the word size.
    [[nodiscard]] uint64_t word(Bytes bytes, uint64_t at32, uint64_t at64) const;

    ByteSource* source_;
    bool wide_ = true;
    Machine machine_{};
    uint8_t abi_version_ = 0;
    uint32_t flags_ = 0;
    std::vector<Section> sections_;
};

}  // namespace cuwhy::binary
