#include "binary/zip.h"

#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

void fuzz_zip(const std::string& input) {
    constexpr uint64_t kLargestCompared = 1U << 20U;
    scan_file(input);
    MemorySource source(input);
    for (const auto& member : binary::zip_members(source)) {
        attempt([&] {
            const auto content = binary::open_zip_member(source, member);
            const auto forwards = content->read_up_to({0, kLargestCompared});
            for (const uint64_t at : {forwards.size() / 2, forwards.size() / 9}) {
                const auto part = forwards.substr(at, 100);
                require(content->read({at, part.size()}) == part, "a member reads the same in any order");
            }
        });
    }
}

const FuzzTarget kZipTarget("zip", fuzz_zip);

}  // namespace
}  // namespace cuwhy::fuzz
