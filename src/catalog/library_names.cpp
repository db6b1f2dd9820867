#include "catalog/library_names.h"

#include "base/text.h"
#include "model/linking.h"

namespace cuwhy::catalog {

CudaLibrary identify(const std::string& file) {
    const auto name = lower(file.starts_with("lib") ? file.substr(3) : file);
    CudaLibrary library{.soname = std::string(contains(name, ".so") ? after(name, ".so.")
                                                                    : before(before(after(name, "64_"), "."), "_"))};
    library.part = cuda_part_of(file);
    // Windows leaves out the dot: cudart64_101.dll.
    const bool joined = name.ends_with(".dll") && library.soname.size() > 1 &&
                        (library.soname.size() == 3 || library.soname.front() > '1');
    if (joined) library.soname.insert(library.soname.size() - 1, ".");
    // nvrtc64_120_0.dll serves all of CUDA 12, as libnvrtc.so.12 does.
    const bool by_major = library.part == "nvrtc" || library.part == "nvjitlink";
    if (joined && by_major && library.soname.ends_with(".0") && library.soname >= "12" && library.soname.size() == 4)
        library.soname.resize(2);
    return library;
}

std::optional<Version> cuda_that_has(const CudaLibrary& library, const Catalog& catalog) {
    if (library.part == "cupti") return Version::parse_plain(library.soname);
    std::optional<Version> found;
    for (const auto& release : catalog.cuda_releases) {
        const auto own = release.sonames.find(library.part);
        if (own == release.sonames.end() || library.soname.empty() ||
            Version::parse_plain(own->second) != Version::parse_plain(library.soname))
            continue;
        if (found && (*found)[0] != release.version[0]) return std::nullopt;
        found = release.version;
    }
    return found;
}

}  // namespace cuwhy::catalog
