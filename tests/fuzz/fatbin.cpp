#include "binary/fatbin.h"

#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

/// Containers of GPU code, and PTX.
void fuzz_fatbin(const std::string& input) {
    scan_file(input);
    MemorySource source(input);
    const Extent whole{0, input.size()};
    const auto walked = binary::walk_containers(source, whole);
    require(binary::search_containers(source, whole).size() == walked.size(), "a search finds what a walk finds");
}

const FuzzTarget kFatbinTarget("fatbin", fuzz_fatbin);

}  // namespace
}  // namespace cuwhy::fuzz
