#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/bytes.h"

namespace cuwhy::binary {

/// What the loader reads of a 64-bit, little-endian ELF file. Like the loader, it goes by the segments, so a
/// stripped file is read as well as any. Throws Damaged.
class DynamicElf {
public:
    /// A symbol that must come from another file.
    struct Import {
        std::string name;
        /// The library that its version names; empty for a symbol without one.
        std::string library;
    };

    /// The processor of an ELF file that this class can read; nothing for another kind of ELF file.
    static std::optional<uint16_t> machine_of(ByteSource& source);

    explicit DynamicElf(ByteSource& source);

    /// It names a loader, and so can be started.
    [[nodiscard]] bool is_program() const { return is_program_; }
    [[nodiscard]] std::vector<std::string> needed() const;
    [[nodiscard]] std::optional<std::string> soname() const;
    [[nodiscard]] std::optional<std::string> rpath() const;
    [[nodiscard]] std::optional<std::string> runpath() const;
    [[nodiscard]] bool avoids_system_folders() const;

    /// The symbol versions that it demands of one library.
    [[nodiscard]] std::vector<std::string> versions_needed(std::string_view library) const;
    [[nodiscard]] std::vector<std::string> versions_defined() const;
    /// Without the weak ones, which may stay undefined. Names are read only for the libraries that are `wanted`, and
    /// only those that begin with `start`.
    [[nodiscard]] std::vector<Import> imports(bool (*wanted)(std::string_view library),
                                              std::string_view start = "") const;
    /// By the hash table, so that only a few pages of a large library are read.
    [[nodiscard]] bool defines(std::string_view symbol) const { return address_of(symbol).has_value(); }
    /// The value of an exported 32-bit constant.
    [[nodiscard]] std::optional<uint32_t> constant(std::string_view symbol) const;

private:
    struct Segment {
        uint64_t address;
        Extent extent;
    };
    struct VersionNeed {
        std::string library;
        std::string version;
        bool is_weak;
    };

    void read_entries(Extent extent);
    void count_name_bytes(uint64_t size) const;
    [[nodiscard]] std::optional<uint64_t> entry(uint64_t tag) const;
    [[nodiscard]] std::string read(uint64_t address, uint64_t size) const;
    [[nodiscard]] uint32_t word_at(uint64_t address) const;
    [[nodiscard]] uint64_t offset_of(uint64_t address) const;
    [[nodiscard]] std::string string_at(uint64_t index) const;
    [[nodiscard]] std::optional<std::string> string_entry(uint64_t tag) const;
    /// By the index that symbols refer to them with.
    [[nodiscard]] const std::map<uint16_t, VersionNeed>& version_needs() const;
    [[nodiscard]] uint64_t end_of_imports() const;
    using Address = std::optional<uint64_t>;
    [[nodiscard]] Address address_of(std::string_view symbol) const;
    [[nodiscard]] Address address_if_defined_at(uint64_t index, std::string_view symbol) const;
    [[nodiscard]] Address by_gnu_hash(uint64_t table, std::string_view symbol) const;
    [[nodiscard]] Address by_old_hash(uint64_t table, std::string_view symbol) const;

    ByteSource* source_;
    bool is_program_ = false;
    /// The address of the table of names.
    uint64_t strings_ = 0;
    std::vector<Segment> segments_;
    std::vector<std::pair<uint64_t, uint64_t>> entries_;
    mutable std::optional<std::map<uint16_t, VersionNeed>> version_needs_;
    mutable uint64_t name_bytes_ = 0;
};

}  // namespace cuwhy::binary
