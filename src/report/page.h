#pragma once

#include <cstdint>

#include "report/report.h"

namespace cuwhy::report {

enum class Tone : uint8_t { plain, strong, faint, good, bad, caution, aside };

/// Redacted, where the style asks for that; the texts are printable too.
std::string shareable(std::string_view text, const Style& style);
std::string shareable(const Message& message, const Style& style);
std::vector<Command> shareable(std::vector<Command> commands, const Style& style);
using Rows = std::vector<std::vector<std::string>>;
Rows shareable(Rows rows, const Style& style);
/// Each as its label, its text and its source.
Rows shareable(const std::vector<Evidence>& lines, const Style& style);
size_t column_count(const Rows& rows);

/// Lays out text for a terminal. Whatever goes in is made printable, and colour only decorates. The shared
/// formats take the same calls as an outline: see outline.h.
class Page {
public:
    using Row = std::vector<std::string>;

    explicit Page(const Style& style) : style_(style) {}
    Page(const Page&) = delete;
    Page& operator=(const Page&) = delete;
    virtual ~Page() = default;

    /// `lead: text`, as the first line of a block.
    virtual void headline(Tone tone, const std::string& lead, const Message& text);
    /// The first line of a block.
    virtual void heading(const Message& text);
    /// Over several blocks, which have headlines of their own.
    virtual void group_heading(const Message& text);
    /// Of a list.
    virtual void item(const std::string& text);
    virtual void paragraph(const Message& text, size_t indent = 2);
    virtual void evidence(const std::vector<Evidence>& lines);
    /// Columns, with the last one wrapped.
    virtual void table(const std::vector<Row>& rows, size_t gap = 2);
    virtual void commands(const std::vector<Command>& commands);
    virtual void line(const std::string& text, Tone tone = Tone::plain);
    /// At most one empty line in a row, and none at either end.
    void gap() { gap_wanted_ = !text_.empty(); }

    [[nodiscard]] const Style& style() const { return style_; }
    [[nodiscard]] const std::string& text() const { return text_; }

private:
    [[nodiscard]] std::string painted(const std::string& text, Tone tone) const;
    [[nodiscard]] std::vector<std::string> wrapped(std::string_view text, size_t first_indent, size_t indent) const;
    void hang(const std::string& lead, size_t lead_width, std::string_view text, size_t indent);
    void put(const std::string& line);

    Style style_;
    std::string text_;
    bool gap_wanted_ = false;
};

}  // namespace cuwhy::report
