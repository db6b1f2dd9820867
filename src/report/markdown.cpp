#include <array>

#include "base/text.h"
#include "report/markdown_text.h"
#include "report/outline.h"

namespace cuwhy::report {
namespace {

/// Markdown has no table without a head, so it gets an empty one.
std::string markdown_table(const std::vector<Page::Row>& rows) {
    const size_t columns = column_count(rows);
    auto result = join(std::vector<std::string>(columns + 1, "|"), " ") + "\n" +
                  join(std::vector<std::string>(columns + 1, "|"), "---");
    for (const auto& row : rows) {
        // A heading goes over the names, which come last.
        result += "\n" + std::string(row.size() == 1 ? columns : 1, '|');
        for (const auto& cell : row) result += " " + markdown_text(cell) + " |";
    }
    return result;
}

std::string markdown_list(const std::vector<Page::Row>& rows) {
    std::vector<std::string> items;
    for (const auto& row : rows) items.push_back("- " + markdown_text(row.back()));
    return join(items, "\n");
}

std::string markdown_block(const Block& block, const Style& style) {
    constexpr std::array kShellNames{"sh", "fish", "powershell", "bat"};
    switch (block.kind) {
        case Block::Kind::paragraph: return markdown_text(block.text);
        case Block::Kind::commands: return markdown_fence(block.text, kShellNames.at(static_cast<size_t>(style.shell)));
        case Block::Kind::snippet:
        case Block::Kind::lines: return markdown_fence(block.text, "text");
        case Block::Kind::list: return markdown_list(block.rows);
        case Block::Kind::evidence:
        case Block::Kind::table: break;
    }
    return markdown_table(block.rows);
}

std::string folded(std::string_view title, const std::string& body) {
    return "<details><summary>" + markdown_summary(trim(title, " :")) + "</summary>\n\n" + body + "\n\n</details>";
}

std::string markdown_section(const Section& section, bool is_first, const Style& style) {
    std::vector<std::string> parts;
    const std::string marks = is_first ? "### " : "#### ";
    if (!section.lead.empty()) {
        parts.push_back(marks + markdown_text(section.lead + ": " + section.title));
    } else if (!section.title.empty() && !section.is_folded) {
        parts.push_back(marks + markdown_text(section.title));
    }
    // The proof of a problem is a detail; the machine under a calm verdict is all there is to see.
    const bool is_problem = section.tone == Tone::bad || section.tone == Tone::aside || contains(section.lead, "[");
    for (const auto& block : section.blocks) {
        auto text = markdown_block(block, style);
        parts.push_back(is_problem && block.kind == Block::Kind::evidence ? folded(render(msg("Evidence")), text)
                                                                          : text);
    }
    return section.is_folded ? folded(section.title, join(parts, "\n\n")) : join(parts, "\n\n");
}

}  // namespace

std::string as_markdown(const Report& report, const Style& style) {
    const auto outline = outline_of(report, style);
    std::vector<std::string> parts;
    for (const auto& section : outline.sections) parts.push_back(markdown_section(section, parts.empty(), style));
    if (outline.has_stand_ins) parts.push_back("> " + markdown_text(render(stand_in_notice())));
    return join(parts, "\n\n") + "\n";
}

}  // namespace cuwhy::report
