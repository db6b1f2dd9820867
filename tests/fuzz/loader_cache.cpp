#include "binary/loader_cache.h"

#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

void fuzz_loader_cache(const std::string& input) {
    const binary::LoaderCache cache(input);
    // Its callers do not expect a refusal from a cache that has been accepted.
    try {
        for (const auto* name : {"libcuda.so.1", "libc.so.6", ""}) std::ignore = cache.paths_of(name);
    } catch (const Damaged&) {
        require(false, "an accepted cache answers");
    }
}

const FuzzTarget kLoaderCacheTarget("loader_cache", fuzz_loader_cache);

}  // namespace
}  // namespace cuwhy::fuzz
