#include "binary/module.h"

#include <algorithm>

#include "binary/dynamic.h"
#include "binary/pe.h"

namespace cuwhy::binary {

Module::Module(ByteSource& source) : source_(&source) {
    if (source.read_up_to({0, 2}) == "MZ") {
        if (!is_pe(source)) throw_cut_short();
        pe_sections_ = pe_sections(source);
    } else {
        elf_.emplace(source);
    }
}

std::vector<std::string> Module::needed() const {
    if (!elf_) return pe_imports(*source_);
    return DynamicElf::machine_of(*source_) ? DynamicElf(*source_).needed() : std::vector<std::string>{};
}

std::optional<Extent> Module::section(std::string_view elf_name, std::string_view pe_name) const {
    const auto& sections = elf_ ? elf_->sections() : pe_sections_;
    const auto found = std::ranges::find(sections, elf_ ? elf_name : pe_name, &Section::name);
    return found == sections.end() ? std::nullopt : std::optional(found->extent);
}

}  // namespace cuwhy::binary
