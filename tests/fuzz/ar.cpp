#include "binary/ar.h"

#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

void fuzz_ar(const std::string& input) {
    scan_file(input);
    MemorySource source(input);
    attempt([&] { binary::thin_archive_members(source); });
    uint64_t total = 0;
    binary::for_each_archive_member(source, [&](ByteSource& member) { total += member.size(); });
    require(total <= input.size(), "members do not overlap");
}

const FuzzTarget kArTarget("ar", fuzz_ar);

}  // namespace
}  // namespace cuwhy::fuzz
