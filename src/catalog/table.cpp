#include "catalog/table.h"

#include "base/error.h"
#include "base/text.h"

namespace cuwhy::catalog {
namespace {

std::vector<std::string_view> cells_of(std::string_view line) {
    auto cells = split(line, '\t');
    for (auto& cell : cells) {
        cell = trim(cell);
        // A spreadsheet puts a cell in quotes when it has a comma.
        if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'))
            cell = trim(cell.substr(1, cell.size() - 2));
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
}

[[noreturn]] void fail(const TableFile& file, int line, Message problem) {
    throw InputError(
        msg("{path}, line {line}: {problem}", {{"path", file.path}, {"line", line}, {"problem", std::move(problem)}}));
}

}  // namespace

std::string_view Row::text(std::string_view column) const {
    if (const auto changed = changed_.find(column); changed != changed_.end()) return changed->second;
    // A table of builds makes this search ten thousand times, and most names differ in their length.
    size_t index = 0;
    while (index < cells_.size() && ((*columns_)[index].size() != column.size() || (*columns_)[index] != column))
        ++index;
    if (index >= cells_.size() || cells_[index] == "-" || cells_[index] == "?") return {};
    return cells_[index];
}

std::vector<std::string_view> Row::list(std::string_view column) const { return words(text(column), ", "); }

bool Row::is_unconfirmed(std::string_view column) const { return includes(list("unconfirmed_columns"), column); }

std::string Row::required_text(std::string_view column) const {
    if (text(column).empty()) reject(column);
    return std::string(text(column));
}

void Row::reject(std::string_view column) const {
    if (!includes(*columns_, column)) {
        fail(*file_, line_, msg("the header line has no column \"{column}\"", {{"column", column}}));
    }
    if (text(column).empty()) fail(*file_, line_, msg("the column \"{column}\" needs a value", {{"column", column}}));
    fail(*file_, line_,
         msg("\"{value}\" is not a valid value for the column \"{column}\"",
             {{"value", text(column)}, {"column", column}}));
}

void for_each_row(const TableFile& file, const std::function<void(const Row&)>& visit) {
    std::vector<std::string> columns;
    int number = 0;
    int rows = 0;
    const char line_end = contains(file.text, "\n") ? '\n' : '\r';
    for (const auto line : split(file.text, line_end)) {
        ++number;
        auto cells = cells_of(line);
        if (cells.empty() || cells.front().starts_with('#')) continue;
        if (columns.empty()) {
            const auto is_of_a_name = [](char c) { return is_alphanumeric(c) || c == '_'; };
            if (cells.size() == 1 && !std::ranges::all_of(cells.front(), is_of_a_name))
                fail(file, number, msg("the first line must name the columns, with tabs between them"));
            for (const auto cell : cells) columns.push_back(lower(cell));
        } else if (cells.size() > columns.size()) {
            fail(file, number, msg("this line has more cells than the header line has columns"));
        } else {
            visit(Row(file, number, columns, std::move(cells)));
            ++rows;
        }
    }
    if (rows == 0) fail(file, 1, msg("a table needs a header line, and then at least one row"));
}

}  // namespace cuwhy::catalog
