#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/version.h"
#include "model/code.h"

namespace cuwhy::catalog {

struct TableFile {
    std::string name;  // gpus.tsv
    std::string path;  // for errors
    std::string_view text;
    /// A built-in TOML file, in the form of entries.h.
    bool is_packed = false;
};

/// One line of a table. A cell that cannot be read is an InputError that names the file, the line and the column.
/// `-`, `?`, an empty cell and a missing column all mean that the row does not say.
class Row {
public:
    Row(const TableFile& file, int line, const std::vector<std::string>& columns, std::vector<std::string_view> cells)
        : file_(&file), line_(line), columns_(&columns), cells_(std::move(cells)) {}

    [[nodiscard]] int line() const { return line_; }
    [[nodiscard]] std::string_view text(std::string_view column) const;
    [[nodiscard]] std::vector<std::string_view> list(std::string_view column) const;
    [[nodiscard]] bool is_unconfirmed(std::string_view column) const;
    /// Reads as this from now on, whether the table has that column or not.
    void set(std::string_view column, std::string_view cell) { changed_[column] = cell; }

    template <class Parse>
    [[nodiscard]] auto optional(std::string_view column, Parse parse) const -> decltype(parse(column)) {
        const auto cell = text(column);
        if (cell.empty()) return std::nullopt;
        auto value = parse(cell);
        if (!value) reject(column);
        return value;
    }
    template <class Parse>
    [[nodiscard]] auto required(std::string_view column, Parse parse) const {
        auto value = optional(column, parse);
        if (!value) reject(column);
        return *std::move(value);
    }
    [[nodiscard]] std::string required_text(std::string_view column) const;

    [[noreturn]] void reject(std::string_view column) const;

private:
    const TableFile* file_;
    int line_;
    const std::vector<std::string>* columns_;
    std::vector<std::string_view> cells_;
    std::map<std::string_view, std::string> changed_;
};

/// Tab-separated, with a header line. Blank lines and lines that start with `#` are skipped.
void for_each_row(const TableFile& file, const std::function<void(const Row&)>& visit);

/// The tables of data/, embedded at build time.
const std::vector<TableFile>& embedded_tables();

}  // namespace cuwhy::catalog
