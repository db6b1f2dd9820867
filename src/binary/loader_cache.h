#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace cuwhy::binary {

/// glibc's /etc/ld.so.cache, in its present format, alone or after the old one. Throws Damaged.
class LoaderCache {
public:
    explicit LoaderCache(std::string content);

    /// In the loader's order. Copies for one kind of processor (glibc-hwcaps) are left out.
    [[nodiscard]] std::vector<std::string> paths_of(std::string_view name) const;

private:
    std::string content_;
    uint64_t count_ = 0;
};

}  // namespace cuwhy::binary
