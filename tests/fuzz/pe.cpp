#include "binary/pe.h"

#include "binary/module.h"
#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

void fuzz_pe(const std::string& input) {
    scan_file(input);
    MemorySource source(input);
    if (!binary::is_pe(source)) return;
    binary::pe_machine(source);
    for (const auto& section : binary::pe_sections(source))
        require(section.extent.fits_in(input.size()), "a section lies in the file");
    std::ignore = binary::Module(source).needed();
}

const FuzzTarget kPeTarget("pe", fuzz_pe);

}  // namespace
}  // namespace cuwhy::fuzz
