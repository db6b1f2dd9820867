#include "binary/zip.h"

#include <algorithm>

#include "binary/inflate.h"
#include "binary/limits.h"

namespace cuwhy::binary {
namespace {

constexpr std::string_view kEndMagic = "PK\x05\x06";
constexpr std::string_view kEnd64Magic = "PK\x06\x06";
constexpr std::string_view kLocatorMagic = "PK\x06\x07";
constexpr std::string_view kEntryMagic = "PK\x01\x02";
constexpr uint64_t kEndSize = 22;
constexpr uint64_t kLocatorSize = 20;
constexpr uint64_t kEntrySize = 46;
constexpr uint64_t kLocalHeaderSize = 30;
constexpr uint64_t kLongestComment = 0xFFFF;
constexpr uint32_t kSeeZip64 = 0xFFFFFFFF;
constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;
constexpr uint64_t kLargestDirectory = 32U << 20U;

Extent find_directory(ByteSource& zip) {
    const uint64_t tail_size = std::min(zip.size(), kLocatorSize + kEndSize + kLongestComment);
    const auto data = zip.read({zip.size() - tail_size, tail_size});
    const Bytes tail(data);
    const auto end = data.rfind(kEndMagic);
    if (end == std::string::npos) throw_cut_short();
    if (end < kLocatorSize || tail.text(end - kLocatorSize, 4) != kLocatorMagic) {
        return {tail.u32(end + 16), tail.u32(end + 12)};
    }
    const auto end64 = zip.read({tail.u64(end - kLocatorSize + 8), 56});
    if (!end64.starts_with(kEnd64Magic)) throw_cut_short();
    return {Bytes(end64).u64(48), Bytes(end64).u64(40)};
}

/// The ZIP64 record has, in this order, those of the three numbers that did not fit in 32 bits.
void read_wide_numbers(Bytes extra, ZipMember& member) {
    for (uint64_t at = 0; at + 4 <= extra.size(); at += 4U + extra.u16(at + 2)) {
        if (extra.u16(at) != 1) continue;
        uint64_t field = at + 4;
        for (uint64_t* number : {&member.size, &member.packed_size, &member.header_offset}) {
            if (*number != kSeeZip64) continue;
            *number = extra.u64(field);
            field += 8;
        }
    }
}

/// Deflate can pack a thousand bytes into one. Libraries shrink to a tenth at best.
void limit_inflation(const std::vector<ZipMember>& members, uint64_t zip_size) {
    constexpr uint64_t kAlwaysAllowed = 1U << 30U;
    constexpr uint64_t kLargestRatio = 100;
    uint64_t room = std::max(kAlwaysAllowed, zip_size * kLargestRatio);
    for (const auto& member : members) {
        if (member.size > room) throw Damaged(msg("the file unpacks to over 1 GB, and over 100 times its size"));
        room -= member.size;
    }
}

}  // namespace

std::vector<ZipMember> zip_members(ByteSource& zip) {
    const Extent list = find_directory(zip);
    if (!list.fits_in(zip.size())) throw_cut_short();
    if (list.size > kLargestDirectory) throw Damaged(msg("the file's list of members is over 32 MB"));
    const auto data = zip.read(list);
    const Bytes directory(data);
    std::vector<ZipMember> members;
    uint64_t packed_total = 0;
    for (uint64_t at = 0; at < directory.size();) {
        const Bytes entry = directory.slice(at, kEntrySize);
        if (entry.text(0, 4) != kEntryMagic) throw_cut_short();
        const Extent name{at + kEntrySize, entry.u16(28)};
        const Extent extra{name.end(), entry.u16(30)};
        ZipMember member{.name = std::string(directory.text(name.offset, name.size)),
                         .header_offset = entry.u32(42),
                         .packed_size = entry.u32(20),
                         .size = entry.u32(24),
                         .crc = entry.u32(16),
                         .method = entry.u16(10),
                         .encrypted = (entry.u16(8) & 1U) != 0};
        read_wide_numbers(directory.slice(extra.offset, extra.size), member);
        // Members that overlap would let a small file cost any amount of time.
        if (!Extent{packed_total, member.packed_size}.fits_in(zip.size())) throw_cut_short();
        packed_total += member.packed_size;
        members.push_back(std::move(member));
        limit_members(members.size());
        at = extra.end() + entry.u16(32);
    }
    limit_inflation(members, zip.size());
    return members;
}

std::unique_ptr<ByteSource> open_zip_member(ByteSource& zip, const ZipMember& member) {
    if (member.encrypted) throw Damaged(msg("the file is locked with a password"));
    const auto data = zip.read({member.header_offset, kLocalHeaderSize});
    if (!data.starts_with(kZipMagic)) throw_cut_short();
    const uint64_t start = member.header_offset + kLocalHeaderSize + Bytes(data).u16(26) + Bytes(data).u16(28);
    const Extent packed{start, member.packed_size};
    if (member.method == kStored) return std::make_unique<SliceSource>(zip, packed);
    if (member.method == kDeflated) return inflate(zip, packed, member.size, member.crc);
    throw Damaged(
        msg("the file is packed by zip method {method}, which wheels do not use", {{"method", member.method}}));
}

}  // namespace cuwhy::binary
