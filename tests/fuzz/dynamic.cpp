#include "binary/dynamic.h"

#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

/// An ELF file as the loader reads it: by its segments, with its symbols and their versions.
void fuzz_dynamic(const std::string& input) {
    PagedSource source(std::make_shared<MemorySource>(input));
    const binary::DynamicElf elf(source);
    attempt([&] { std::ignore = std::tuple(elf.soname(), elf.rpath(), elf.runpath(), elf.avoids_system_folders()); });
    attempt([&] {
        const auto needed = elf.needed();
        if (!needed.empty()) std::ignore = elf.versions_needed(needed.back());
    });
    attempt([&] { std::ignore = elf.versions_defined(); });
    attempt([&] { std::ignore = elf.imports([](std::string_view library) { return library != "libc.so.6"; }); });
    for (const auto* symbol : {"own", "cublasCreate", "missing"}) attempt([&] { std::ignore = elf.constant(symbol); });
}

const FuzzTarget kDynamicTarget("dynamic", fuzz_dynamic);

}  // namespace
}  // namespace cuwhy::fuzz
