#include "binary/dynamic.h"

#include <algorithm>

#include "binary/elf.h"
#include "binary/limits.h"

namespace cuwhy::binary {
namespace {

constexpr uint32_t kSegmentLoad = 1;
constexpr uint32_t kSegmentDynamic = 2;
constexpr uint32_t kSegmentInterpreter = 3;

constexpr uint64_t kNeeded = 1;
constexpr uint64_t kHash = 4;
constexpr uint64_t kStrings = 5;
constexpr uint64_t kSymbols = 6;
constexpr uint64_t kSoname = 14;
constexpr uint64_t kRpath = 15;
constexpr uint64_t kRunpath = 29;
constexpr uint64_t kGnuHash = 0x6FFFFEF5;
constexpr uint64_t kSymbolVersions = 0x6FFFFFF0;
constexpr uint64_t kFlags1 = 0x6FFFFFFB;
constexpr uint64_t kVersionsDefined = 0x6FFFFFFC;
constexpr uint64_t kVersionsNeeded = 0x6FFFFFFE;

constexpr uint64_t kNoDefaultFolders = 0x800;
constexpr uint16_t kWeakVersion = 2;
constexpr unsigned kGlobalBinding = 1;
constexpr uint64_t kSymbolSize = 24;

// Limits far above what linkers make, so that a damaged file ends a walk soon.
constexpr uint64_t kMostSegments = 1000;
constexpr uint64_t kMostSymbols = 1'000'000;
constexpr uint64_t kLongestString = 1U << 16U;
constexpr uint64_t kMostNameBytes = 64U << 20U;

}  // namespace

std::optional<uint16_t> DynamicElf::machine_of(ByteSource& source) {
    const auto data = source.read_up_to({0, 20});
    const Bytes header(data);
    if (!data.starts_with(kElfMagic)) throw Damaged(msg("the file is not a library"));
    return header.u8(4) == 2 && header.u8(5) == 1 ? std::optional(header.u16(18)) : std::nullopt;
}

DynamicElf::DynamicElf(ByteSource& source) : source_(&source) {
    if (!machine_of(source)) throw Damaged(msg("the file is not for a 64-bit processor"));
    const auto data = source.read({0, 64});
    const Bytes header(data);
    const uint64_t entry_size = header.u16(54);
    const uint64_t count = header.u16(56);
    if (count > kMostSegments) throw Damaged(msg("the file has more than 1,000 segments"));
    const auto table = source.read({header.u64(32), count * entry_size});
    for (uint64_t index = 0; index < count; ++index) {
        const Bytes segment = Bytes(table).slice(index * entry_size, entry_size);
        const Extent extent{segment.u64(8), segment.u64(32)};
        if (segment.u32(0) == kSegmentInterpreter) is_program_ = true;
        if (segment.u32(0) == kSegmentDynamic) read_entries(extent);
        if (segment.u32(0) != kSegmentLoad) continue;
        if (!extent.fits_in(source.size())) throw_cut_short();
        segments_.push_back({segment.u64(16), extent});
    }
}

void DynamicElf::read_entries(Extent extent) {
    const auto table = source_->read({extent.offset, std::min(extent.size, (kMostDynamicEntries + 1) * 16)});
    entries_.clear();
    for (uint64_t at = 0; at + 16 <= table.size() && Bytes(table).u64(at) != 0; at += 16)
        entries_.emplace_back(Bytes(table).u64(at), Bytes(table).u64(at + 8));
    limit_dynamic_entries(entries_.size());
    strings_ = entry(kStrings).value_or(0);
}

/// Any number of entries may point at one long name.
void DynamicElf::count_name_bytes(uint64_t size) const {
    name_bytes_ += size;
    if (size >= kLongestString || name_bytes_ > kMostNameBytes)
        throw Damaged(msg("the file has a name of 64 KB or more, or over 64 MB of names"));
}

std::optional<uint64_t> DynamicElf::entry(uint64_t tag) const {
    const auto found = std::ranges::find(entries_, tag, &std::pair<uint64_t, uint64_t>::first);
    return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

uint64_t DynamicElf::offset_of(uint64_t address) const {
    for (const auto& segment : segments_) {
        if (address >= segment.address && address - segment.address < segment.extent.size)
            return segment.extent.offset + (address - segment.address);
    }
    throw_cut_short();
}

std::string DynamicElf::read(uint64_t address, uint64_t size) const {
    return source_->read({offset_of(address), size});
}

uint32_t DynamicElf::word_at(uint64_t address) const {
    const auto data = read(address, 4);
    return Bytes(data).u32(0);
}

std::string DynamicElf::string_at(uint64_t index) const {
    const uint64_t offset = offset_of(strings_ + index);
    for (uint64_t size = 128;; size *= 8) {
        auto text = source_->read_up_to({offset, size});
        const auto length = std::min(text.find('\0'), text.size());
        if (length < text.size() || length == kLongestString) count_name_bytes(length);
        if (length < text.size()) return text.erase(length);
        if (length < size) throw_cut_short();
    }
}

std::optional<std::string> DynamicElf::string_entry(uint64_t tag) const {
    const auto index = entry(tag);
    return index ? std::optional(string_at(*index)) : std::nullopt;
}

std::vector<std::string> DynamicElf::needed() const {
    std::vector<std::string> names;
    for (const auto& [tag, value] : entries_) {
        if (tag == kNeeded) names.push_back(string_at(value));
    }
    return names;
}

std::optional<std::string> DynamicElf::soname() const { return string_entry(kSoname); }
std::optional<std::string> DynamicElf::rpath() const { return string_entry(kRpath); }
std::optional<std::string> DynamicElf::runpath() const { return string_entry(kRunpath); }
bool DynamicElf::avoids_system_folders() const { return (entry(kFlags1).value_or(0) & kNoDefaultFolders) != 0; }

const std::map<uint16_t, DynamicElf::VersionNeed>& DynamicElf::version_needs() const {
    if (version_needs_) return *version_needs_;
    std::map<uint16_t, VersionNeed> needs;
    uint64_t count = 0;
    for (auto at = entry(kVersionsNeeded); at;) {
        limit_dynamic_entries(++count);
        const auto head = read(*at, 16);
        const auto library = string_at(Bytes(head).u32(4));
        uint64_t item_at = *at + Bytes(head).u32(8);
        for (unsigned left = Bytes(head).u16(2); left > 0; --left) {
            limit_dynamic_entries(++count);
            count_name_bytes(library.size());
            const auto data = read(item_at, 16);
            const Bytes item(data);
            needs[item.u16(6)] = {library, string_at(item.u32(8)), (item.u16(4) & kWeakVersion) != 0};
            item_at += item.u32(12);
        }
        const uint32_t next = Bytes(head).u32(12);
        at = next == 0 ? std::nullopt : std::optional(*at + next);
    }
    return version_needs_.emplace(std::move(needs));
}

std::vector<std::string> DynamicElf::versions_needed(std::string_view library) const {
    std::vector<std::string> versions;
    for (const auto& [index, need] : version_needs()) {
        if (need.library == library && !need.is_weak) versions.push_back(need.version);
    }
    return versions;
}

std::vector<std::string> DynamicElf::versions_defined() const {
    std::vector<std::string> versions;
    for (auto at = entry(kVersionsDefined); at;) {
        limit_dynamic_entries(versions.size() + 1);
        const auto data = read(*at, 20);
        versions.push_back(string_at(word_at(*at + Bytes(data).u32(12))));
        const uint32_t next = Bytes(data).u32(16);
        at = next == 0 ? std::nullopt : std::optional(*at + next);
    }
    return versions;
}

/// Linkers put the symbols that the GNU hash table leaves out, which are the undefined ones, first.
uint64_t DynamicElf::end_of_imports() const {
    auto table = entry(kGnuHash);
    if (!table) table = entry(kHash);
    const uint64_t count = table ? word_at(*table + 4) : 0;
    if (count > kMostSymbols) throw Damaged(msg("the file imports more than 1,000,000 symbols"));
    return count;
}

std::vector<DynamicElf::Import> DynamicElf::imports(bool (*wanted)(std::string_view library),
                                                    std::string_view start) const {
    const uint64_t count = end_of_imports();
    const auto table = entry(kSymbols);
    if (!table || count == 0) return {};
    const auto symbols = read(*table, count * kSymbolSize);
    const auto version_table = entry(kSymbolVersions);
    const auto versions = version_table ? read(*version_table, count * 2) : std::string(count * 2, '\0');
    // Symbols are many, and libraries few.
    std::map<uint16_t, const std::string*> libraries;
    for (const auto& [index, need] : version_needs()) libraries[index] = wanted(need.library) ? &need.library : nullptr;
    const std::string no_library;
    const std::string* unversioned = wanted(no_library) ? &no_library : nullptr;

    std::vector<std::pair<uint32_t, const std::string*>> wanted_names;
    for (uint64_t index = 0; index < count; ++index) {
        const Bytes symbol = Bytes(symbols).slice(index * kSymbolSize, kSymbolSize);
        if (symbol.u16(6) != 0 || symbol.u8(4) >> 4U != kGlobalBinding) continue;
        const auto named = libraries.find(Bytes(versions).u16(index * 2) & 0x7FFFU);
        if (named != libraries.end() && named->second != nullptr) count_name_bytes(named->second->size());
        const std::string* library = named == libraries.end() ? unversioned : named->second;
        if (library != nullptr) wanted_names.emplace_back(symbol.u32(0), library);
    }
    // The names are spread over megabytes. In the order of the file, no page is read twice.
    std::ranges::stable_sort(wanted_names, {}, [](const auto& name) { return name.first; });
    std::vector<Import> found;
    for (const auto& [name, library] : wanted_names) {
        if (start.empty() || source_->read_up_to({offset_of(strings_ + name), start.size()}) == start)
            found.push_back({string_at(name), *library});
    }
    return found;
}

DynamicElf::Address DynamicElf::address_if_defined_at(uint64_t index, std::string_view symbol) const {
    const auto data = read(entry(kSymbols).value_or(0) + index * kSymbolSize, kSymbolSize);
    const Bytes row(data);
    return row.u16(6) != 0 && string_at(row.u32(0)) == symbol ? Address(row.u64(8)) : std::nullopt;
}

DynamicElf::Address DynamicElf::by_gnu_hash(uint64_t table, std::string_view symbol) const {
    uint32_t hash = 5381;
    for (const char c : symbol) hash = hash * 33 + static_cast<unsigned char>(c);
    const auto data = read(table, 16);
    const uint64_t bucket_count = Bytes(data).u32(0);
    const uint64_t first_hashed = Bytes(data).u32(4);
    const uint64_t buckets = table + 16 + uint64_t{Bytes(data).u32(8)} * 8;
    if (bucket_count == 0) return std::nullopt;
    const uint64_t start = word_at(buckets + hash % bucket_count * 4);
    if (start == 0 || start < first_hashed) return std::nullopt;
    for (uint64_t index = start; index < start + kMostDynamicEntries; ++index) {
        // The lowest bit marks the end of a chain.
        const uint32_t link = word_at(buckets + (bucket_count + index - first_hashed) * 4);
        const auto address = (link | 1U) == (hash | 1U) ? address_if_defined_at(index, symbol) : std::nullopt;
        if (address) return address;
        if ((link & 1U) != 0) return std::nullopt;
    }
    throw_cut_short();
}

DynamicElf::Address DynamicElf::by_old_hash(uint64_t table, std::string_view symbol) const {
    uint32_t hash = 0;
    for (const char c : symbol) {
        hash = (hash << 4U) + static_cast<unsigned char>(c);
        hash = (hash ^ ((hash & 0xF0000000U) >> 24U)) & 0x0FFFFFFFU;
    }
    const uint64_t bucket_count = word_at(table);
    if (bucket_count == 0) return std::nullopt;
    uint64_t index = word_at(table + 8 + hash % bucket_count * 4);
    for (uint64_t steps = 0; steps < kMostDynamicEntries; ++steps) {
        if (index == 0) return std::nullopt;
        if (const auto address = address_if_defined_at(index, symbol)) return address;
        index = word_at(table + 8 + (bucket_count + index) * 4);
    }
    throw_cut_short();
}

DynamicElf::Address DynamicElf::address_of(std::string_view symbol) const {
    if (const auto table = entry(kGnuHash)) return by_gnu_hash(*table, symbol);
    const auto table = entry(kHash);
    return table ? by_old_hash(*table, symbol) : std::nullopt;
}

std::optional<uint32_t> DynamicElf::constant(std::string_view symbol) const {
    const auto address = address_of(symbol);
    return address ? std::optional(word_at(*address)) : std::nullopt;
}

}  // namespace cuwhy::binary
