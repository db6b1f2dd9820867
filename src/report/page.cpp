#include "report/page.h"

#include <array>

#include "base/text.h"
#include "base/unicode.h"
#include "report/wrap.h"

namespace cuwhy::report {
namespace {

constexpr size_t kIndent = 2;

/// A source is a name that reads the same in every language, or else a line of the user's text.
Message origin_of(std::string_view source) {
    const auto line = TextLine::of(source);
    if (!line) return msg("from {source}", {{"source", source}});
    const std::vector<Argument> place{{"line", line->number}, {"rank", line->rank}};
    return line->rank.empty() ? msg("from line {line}", place) : msg("from line {line}, rank {rank}", place);
}

}  // namespace

std::string shareable(std::string_view text, const Style& style) {
    return style.redaction ? printable((*style.redaction)(text)) : printable(text);
}

std::string shareable(const Message& message, const Style& style) {
    return printable(render(style.redaction ? (*style.redaction)(message) : message));
}

std::vector<Command> shareable(std::vector<Command> commands, const Style& style) {
    for (auto& command : commands) {
        if (style.redaction) command = (*style.redaction)(std::move(command));
    }
    return commands;
}

Rows shareable(Rows rows, const Style& style) {
    for (auto& row : rows) {
        for (auto& cell : row) cell = shareable(cell, style);
    }
    return rows;
}

Rows shareable(const std::vector<Evidence>& lines, const Style& style) {
    Rows rows;
    for (const auto& [label, text, source] : lines)
        rows.push_back({shareable(label, style), shareable(text, style),
                        source.empty() ? "" : shareable(origin_of(source), style)});
    return rows;
}

size_t column_count(const Rows& rows) {
    size_t count = 0;
    for (const auto& row : rows) count = std::max(count, row.size());
    return count;
}

std::string Page::painted(const std::string& text, Tone tone) const {
    constexpr std::array kCodes{"", "1", "2", "1;32", "1;31", "1;33", "1;36"};
    if (!style_.color || tone == Tone::plain) return text;
    return std::string("\x1b[") + kCodes.at(static_cast<size_t>(tone)) + "m" + text + "\x1b[0m";
}

void Page::put(const std::string& line) {
    if (gap_wanted_) text_ += '\n';
    gap_wanted_ = false;
    text_.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
}

std::vector<std::string> Page::wrapped(std::string_view text, size_t first_indent, size_t indent) const {
    return wrap(text, style_.width - std::min(first_indent, style_.width),
                style_.width - std::min(indent, style_.width));
}

void Page::hang(const std::string& lead, size_t lead_width, std::string_view text, size_t indent) {
    std::string start = lead;
    for (const auto& part : wrapped(text, lead_width, indent)) {
        put(start + part);
        start.assign(indent, ' ');
    }
}

void Page::headline(Tone tone, const std::string& lead, const Message& text) {
    gap();
    std::string start = painted(lead, tone) + ": ";
    for (const auto& part : wrapped(shareable(text, style_), display_width(lead) + 2, kIndent)) {
        put(start + (tone == Tone::aside ? part : painted(part, Tone::strong)));
        start.assign(kIndent, ' ');
    }
}

void Page::heading(const Message& text) {
    gap();
    for (const auto& part : wrapped(shareable(text, style_), 0, 0)) put(painted(part, Tone::strong));
}

void Page::group_heading(const Message& text) {
    // A terminal has no larger type.
    heading(verbatim("== " + render(text)));
}

void Page::item(const std::string& text) {
    hang(std::string(kIndent, ' ') + "- ", kIndent + 2, shareable(text, style_), kIndent + 2);
}

void Page::paragraph(const Message& text, size_t indent) {
    if (!text.empty()) hang(std::string(indent, ' '), indent, shareable(text, style_), indent);
}

void Page::line(const std::string& text, Tone tone) { put(painted(shareable(text, style_), tone)); }

void Page::evidence(const std::vector<Evidence>& lines) {
    constexpr size_t kWidestText = 44;
    size_t label_width = 0;
    size_t text_width = 0;
    const auto rows = shareable(lines, style_);
    for (const auto& row : rows) {
        label_width = std::max(label_width, display_width(row[0]));
        const size_t width = display_width(row[1]);
        if (!row[2].empty() && width <= kWidestText) text_width = std::max(text_width, width);
    }
    const size_t indent = kIndent + label_width + 2;
    for (const auto& row : rows) {
        const auto lead = std::string(kIndent, ' ') + padded(row[0], label_width + 2);
        const auto& source = row[2];
        auto parts = wrapped(row[1], indent, indent);
        // The source follows on the last line where there is room, in a column where there is more.
        const auto has_room = [&](const std::string& part) {
            return indent + display_width(part) + 2 + display_width(source) <= style_.width;
        };
        if (parts.size() == 1 && has_room(padded(parts.back(), text_width)))
            parts.back() = padded(parts.back(), text_width);
        if (!has_room(parts.back())) parts.emplace_back();
        if (!source.empty()) parts.back() += "  " + painted(source, Tone::faint);
        for (const auto& part : parts) {
            if (!part.empty() || &part == &parts.front())
                put((&part == &parts.front() ? lead : std::string(indent, ' ')) + part);
        }
    }
}

void Page::table(const std::vector<Row>& rows, size_t gap) {
    const auto shown = shareable(rows, style_);
    std::vector<size_t> widths(column_count(shown));
    for (const auto& row : shown) {
        for (size_t column = 0; column + 1 < row.size(); ++column)
            widths[column] = std::max(widths[column], display_width(row[column]));
    }
    for (const auto& row : shown) {
        std::string lead(kIndent, ' ');
        for (size_t column = 0; column + 1 < row.size(); ++column) lead += padded(row[column], widths[column] + gap);
        hang(lead, display_width(lead), row.back(), display_width(lead));
    }
}

void Page::commands(const std::vector<Command>& commands) {
    gap();
    for (const auto& part : script_lines(shareable(commands, style_), style_.shell, style_.width - kIndent)) {
        put(std::string(kIndent, ' ') + painted(printable(part), Tone::strong));
    }
    gap();
}

}  // namespace cuwhy::report
