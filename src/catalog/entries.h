#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>

#include "base/message.h"
#include "catalog/table.h"

namespace cuwhy::catalog {

/// A value in one of the catalog's TOML files. It is a view of a packed form, which the build makes of the built-in
/// files, so that reading one costs no parsing. A value of the wrong kind is an InputError with the file and the line.
/// A key that is missing gives an entry that is false, and reads as empty.
class Entry {
public:
    enum class Kind : uint8_t { missing, text, number, flag, list, table };

    /// The table at the top of a file.
    static Entry of(const TableFile& file);

    explicit operator bool() const { return kind_ != Kind::missing; }
    [[nodiscard]] bool is(Kind kind) const { return kind_ == kind; }
    /// Its key in the table that holds it, or that of its list.
    [[nodiscard]] std::string_view key() const { return key_; }

    [[nodiscard]] Entry operator[](std::string_view key) const;
    [[nodiscard]] Entry required(std::string_view key) const;
    /// Refuses a table that has any other key.
    void allow(std::initializer_list<std::string_view> keys) const;
    /// The entries of a table, in the order of the file.
    [[nodiscard]] std::vector<Entry> members() const;
    /// The elements of a list. Any other value is a list of itself.
    [[nodiscard]] std::vector<Entry> list() const;
    template <class Visit>
    void for_each(const Visit& visit) const {
        if (*this && !is(Kind::list)) visit(*this);
        for (auto rest = content_; is(Kind::list) && !rest.empty();) visit(take(rest));
    }

    /// It lasts as long as any entry of its file does.
    [[nodiscard]] std::string_view text() const;
    [[nodiscard]] std::string string() const { return std::string(text()); }
    [[nodiscard]] std::vector<std::string> strings() const;
    [[nodiscard]] int number() const;
    [[nodiscard]] bool flag() const;

    /// Nothing where it is missing. A text that `parse` turns down is refused.
    template <class Parse>
    [[nodiscard]] auto parsed(Parse parse) const -> decltype(parse(std::string_view())) {
        if (!*this) return std::nullopt;
        auto value = parse(text());
        if (!value) reject();
        return value;
    }

    /// The value of an enumeration whose names these are, in its order. Nothing where it is missing.
    template <class Enum>
    [[nodiscard]] std::optional<Enum> one_of(std::initializer_list<std::string_view> names) const {
        return *this ? std::optional(static_cast<Enum>(place_among(names))) : std::nullopt;
    }

    /// Says that this is no valid value for its key.
    [[noreturn]] void reject() const;
    [[noreturn]] void reject(Message problem) const;

private:
    struct File;

    /// Takes the first value off `bytes`.
    [[nodiscard]] Entry take(std::string_view& bytes) const;
    void expect(Kind kind) const;
    [[nodiscard]] size_t place_among(std::initializer_list<std::string_view> names) const;

    std::shared_ptr<const File> file_;
    Kind kind_ = Kind::missing;
    int line_ = 1;
    std::string_view key_;
    std::string_view content_;
};

/// The form that an Entry is a view of.
std::string pack(const TableFile& toml);
/// The same, without the examples, sources and near misses, which only the build and the tests read.
std::string pack_for_running(const TableFile& toml);

}  // namespace cuwhy::catalog
