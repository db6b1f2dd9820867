#pragma once

#include "binary/dynamic.h"
#include "host/host.h"

namespace cuwhy::gather {

/// An ELF file that stays open for many small questions. It and they throw Damaged.
class OpenLibrary {
public:
    explicit OpenLibrary(std::shared_ptr<ByteSource> file) : pages_(std::move(file)), elf_(pages_) {}

    const binary::DynamicElf* operator->() const { return &elf_; }

private:
    PagedSource pages_;
    binary::DynamicElf elf_;
};

}  // namespace cuwhy::gather
