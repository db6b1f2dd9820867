#include "binary/loader_cache.h"

namespace cuwhy::binary {
namespace {

constexpr std::string_view kOldMagic = "ld.so-1.7.0";
constexpr std::string_view kMagic = "glibc-ld.so.cache1.1";
constexpr uint64_t kCacheHeaderSize = 48;
constexpr uint64_t kCacheEntrySize = 24;

}  // namespace

LoaderCache::LoaderCache(std::string content) : content_(std::move(content)) {
    if (content_.starts_with(kOldMagic)) {
        const uint64_t old_size = 16 + uint64_t{Bytes(content_).u32(12)} * 12;
        content_.erase(0, (old_size + 7) / 8 * 8);
    }
    if (!content_.starts_with(kMagic)) throw Damaged(msg("the file is cut short or damaged"));
    const Bytes bytes(content_);
    count_ = bytes.u32(20);
    for (uint64_t index = 0; index < count_; ++index) {
        const Bytes entry = bytes.slice(kCacheHeaderSize + index * kCacheEntrySize, kCacheEntrySize);
        if (entry.u32(4) >= bytes.size() || entry.u32(8) >= bytes.size()) throw_cut_short();
    }
}

std::vector<std::string> LoaderCache::paths_of(std::string_view name) const {
    const Bytes bytes(content_);
    const auto key = std::string(name) + '\0';
    std::vector<std::string> paths;
    for (uint64_t index = 0; index < count_; ++index) {
        const Bytes entry = bytes.slice(kCacheHeaderSize + index * kCacheEntrySize, kCacheEntrySize);
        if (std::string_view(content_).substr(entry.u32(4)).starts_with(key) && entry.u64(16) == 0)
            paths.emplace_back(bytes.c_string(entry.u32(8)));
    }
    return paths;
}

}  // namespace cuwhy::binary
