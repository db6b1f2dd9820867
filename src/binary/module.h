#pragma once

#include <optional>

#include "binary/elf.h"

namespace cuwhy::binary {

/// A library or a program of either system, ELF or PE. Throws Damaged.
class Module {
public:
    explicit Module(ByteSource& source);

    /// The libraries that are loaded with it.
    [[nodiscard]] std::vector<std::string> needed() const;
    [[nodiscard]] bool has_gpu_code() const { return section(".nv_fatbin", ".nv_fatb").has_value(); }
    /// Where its string literals are.
    [[nodiscard]] std::optional<Extent> constants() const { return section(".rodata", ".rdata"); }

private:
    [[nodiscard]] std::optional<Extent> section(std::string_view elf_name, std::string_view pe_name) const;

    ByteSource* source_;
    std::optional<Elf> elf_;
    std::vector<Section> pe_sections_;
};

}  // namespace cuwhy::binary
