#pragma once

#include <cstdint>

#include "report/page.h"

/// A report as sections and blocks, for the formats that are made to be shared. The writers of the text report fill
/// it, so every command has these formats, in the same words. Its strings are redacted and printable, not escaped.
namespace cuwhy::report {

struct Block {
    enum class Kind : uint8_t {
        paragraph,
        evidence,  // rows of a label, a text and a source
        table,     // a row of one cell is a heading
        list,      // rows of one cell
        commands,
        snippet,  // lines to copy
        lines,    // their spacing matters
    };

    Kind kind = Kind::paragraph;
    std::string text;
    std::vector<Page::Row> rows;
};

struct Section {
    /// `error[no-gpu]`, `fix`. Empty under a plain heading.
    std::string lead;
    /// Empty for a remark that stands alone.
    std::string title;
    Tone tone = Tone::plain;
    std::vector<Block> blocks;
    /// A detail, which the reader opens.
    bool is_folded = false;
};

struct Outline {
    /// The verdict first.
    std::vector<Section> sections;
    /// Something to type or to copy has a stand-in for a name.
    bool has_stand_ins = false;
};

Outline outline_of(const Report& report, const Style& style);

}  // namespace cuwhy::report
