#include "binary/loader_cache.h"

namespace cuwhy::binary {
namespace {

constexpr std::string_view kOldMagic = "ld.so-1.7.0";
constexpr std::string_view kMagic = "glibc-ld.so.cache1.1";
constexpr uint64_t kCacheHeaderSize = 48;
constexpr uint64_t kCacheEntrySize = 24;
constexpr uint64_t kMostCacheEntries = 100'000;
// The loader cannot open a longer path, and one name has a path for each processor.
constexpr uint64_t kLongestCachedPath = 4096;
constexpr size_t kMostPathsOfAName = 64;

}  // namespace

LoaderCache::LoaderCache(std::string content) : content_(std::move(content)) {
    if (content_.starts_with(kOldMagic)) {
        const uint64_t old_size = 16 + uint64_t{Bytes(content_).u32(12)} * 12;
        content_.erase(0, (old_size + 7) / 8 * 8);
    }
    if (!content_.starts_with(kMagic)) throw Damaged(msg("the file is cut short or damaged"));
    const Bytes bytes(content_);
    count_ = bytes.u32(20);
    if (count_ > kMostCacheEntries) throw Damaged(msg("the file lists more than 100,000 libraries"));
    for (uint64_t index = 0; index < count_; ++index) {
        const Bytes entry = bytes.slice(kCacheHeaderSize + index * kCacheEntrySize, kCacheEntrySize);
        if (entry.u32(4) >= bytes.size() || entry.u32(8) >= bytes.size()) throw_cut_short();
    }
}

std::vector<std::string> LoaderCache::paths_of(std::string_view name) const {
    const Bytes bytes(content_);
    const std::string_view text = content_;
    const auto key = std::string(name) + '\0';
    std::vector<std::string> paths;
    for (uint64_t index = 0; index < count_ && paths.size() < kMostPathsOfAName; ++index) {
        const Bytes entry = bytes.slice(kCacheHeaderSize + index * kCacheEntrySize, kCacheEntrySize);
        if (text.substr(entry.u32(4)).starts_with(key) && entry.u64(16) == 0)
            paths.emplace_back(Bytes(text.substr(entry.u32(8), kLongestCachedPath)).c_string(0));
    }
    return paths;
}

}  // namespace cuwhy::binary
