#include "binary/module.h"
#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

/// By its sections: libraries, objects and cubins.
void fuzz_elf(const std::string& input) {
    scan_file(input);
    MemorySource source(input);
    const binary::Module module(source);
    if (const auto constants = module.constants()) attempt([&] { source.read(*constants); });
    for (const auto& name : module.needed()) require(name.size() <= input.size(), "a name comes from the file");
}

const FuzzTarget kElfTarget("elf", fuzz_elf);

}  // namespace
}  // namespace cuwhy::fuzz
