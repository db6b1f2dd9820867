#include "catalog/wordings.h"

#include "base/text.h"

namespace cuwhy::catalog {
namespace {

bool has_wordings(const TableFile& file) {
    return file.name.starts_with("causes/") || file.name.starts_with("wordings/");
}

std::string in_toml_quotes(std::string_view text) {
    return '"' + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

/// Catalog tables 1 had the wordings in signatures.tsv, with no example. Each row stays on its line.
Entry migrated_signatures(const TableFile& table) {
    std::string toml = "wording = [";
    int line = 1;
    for_each_row(table, [&](const Row& row) {
        for (; line < row.line(); ++line) toml += '\n';
        toml += "{ pattern = " + in_toml_quotes(row.required_text("pattern")) +
                ", kind = " + in_toml_quotes(row.required_text("kind")) +
                ", symptom = " + in_toml_quotes(row.text("symptom")) +
                ", printed_by = " + in_toml_quotes(row.text("printed_by")) + ", details = [";
        for (auto rest = row.text("details"); !rest.empty(); rest = after(rest, " ;; "))
            toml += in_toml_quotes(before(rest, " ;; ")) + ",";
        toml += "] },";
    });
    return Entry::of({table.name, table.path, toml + "]"});
}

}  // namespace

Wordings::Wordings(const std::vector<TableFile>& overrides) {
    for (const auto& file : overrides) {
        if (has_wordings(file)) own_files_.push_back(Entry::of(file));
        if (file.name.starts_with("wordings/")) own_files_.back().allow({"wording", "shorthands"});
        if (file.name == "signatures.tsv") migrated_ = migrated_signatures(file);
    }
}

void Wordings::add(const Entry& file, bool is_migrated) const {
    append(shorthands_, file["shorthands"].members());
    file["wording"].for_each([&](const Entry& table) {
        const auto kind = table["kind"].one_of<Wording::Kind>({"mention", "clue", "trace", "report", "failure"});
        all_.push_back({.symptom = table["symptom"].text(),
                        .kind = kind.value_or(Wording::Kind::failure),
                        .printed_by = table["printed_by"].text(),
                        .pattern = table.required("pattern").text(),
                        .is_migrated = is_migrated,
                        .table = table});
    });
}

const std::vector<Wording>& Wordings::all() const {
    if (!all_.empty()) return all_;
    const auto& files = embedded_tables();
    const auto index = std::ranges::find(files, kKeywordsFile, &TableFile::name);
    const auto keywords = index == files.end() ? std::vector<std::string_view>{} : split(index->text, '\n');
    all_.reserve(keywords.size());
    for (const auto& file : files) {
        if (has_wordings(file)) add(Entry::of(file));
    }
    for (size_t row = 0; row < all_.size() && row < keywords.size(); ++row) all_[row].keywords = keywords[row];
    for (const auto& file : own_files_) add(file);
    add(migrated_, true);
    return all_;
}

std::string Wordings::expanded(std::string_view pattern) const {
    std::string text(pattern);
    if (all().empty() || !contains(pattern, "%")) return text;
    for (const auto& shorthand : shorthands_)
        text = replace_all(text, "%" + std::string(shorthand.key()), shorthand.text());
    return text;
}

}  // namespace cuwhy::catalog
