#include "report/outline.h"

#include <utility>

#include "base/text.h"
#include "base/unicode.h"
#include "report/text_parts.h"

namespace cuwhy::report {
namespace {

constexpr size_t kCommandWidth = 72;

/// With no room in a line, a writer gives each command a block of its own.
Style without_room(Style style) {
    style.width = 0;
    return style;
}

class OutlinePage final : public Page {
public:
    explicit OutlinePage(const Style& wanted) : Page(without_room(wanted)) {}

    void headline(Tone tone, const std::string& lead, const Message& text) override {
        outline_.sections.push_back({shareable(lead, style()), shareable(text, style()), tone});
    }

    void heading(const Message& text) override { outline_.sections.push_back({.title = shareable(text, style())}); }

    void group_heading(const Message& text) override { heading(text); }

    void item(const std::string& text) override {
        continued(Block::Kind::list).rows.push_back({shareable(text, style())});
    }

    void paragraph(const Message& text, size_t indent) override {
        if (text.empty()) return;
        // What is not indented belongs to no heading.
        if (indent == 0) outline_.sections.emplace_back();
        blocks().push_back({Block::Kind::paragraph, shareable(text, style())});
    }

    void evidence(const std::vector<Evidence>& lines) override {
        if (!lines.empty()) blocks().push_back({.kind = Block::Kind::evidence, .rows = shareable(lines, style())});
    }

    void table(const std::vector<Row>& rows, size_t /*gap*/) override {
        if (!rows.empty()) blocks().push_back({.kind = Block::Kind::table, .rows = shareable(rows, style())});
    }

    void commands(const std::vector<Command>& commands) override {
        const auto redacted = shareable(commands, style());
        for (size_t index = 0; index < commands.size(); ++index)
            note_stand_ins(join(commands[index].words, " "), join(redacted[index].words, " "));
        auto lines = script_lines(redacted, style().shell, kCommandWidth);
        for (auto& text : lines) text = printable(text);
        if (!lines.empty()) blocks().push_back({Block::Kind::commands, join(lines, "\n")});
    }

    void line(const std::string& text, Tone tone) override {
        auto& block = continued(tone == Tone::strong ? Block::Kind::snippet : Block::Kind::lines);
        const auto content = text.substr(text.starts_with("  ") ? 2 : 0);
        const auto shown = shareable(content, style());
        if (tone == Tone::strong) note_stand_ins(printable(content), shown);
        block.text += (block.text.empty() ? "" : "\n") + shown;
    }

    [[nodiscard]] Outline take() { return std::move(outline_); }

private:
    std::vector<Block>& blocks() {
        if (outline_.sections.empty()) outline_.sections.emplace_back();
        return outline_.sections.back().blocks;
    }

    Block& continued(Block::Kind kind) {
        if (blocks().empty() || blocks().back().kind != kind) blocks().push_back({kind});
        return blocks().back();
    }

    void note_stand_ins(const std::string& text, const std::string& redacted) {
        // A snapshot comes with its stand-ins in place.
        const bool has_home = style().redaction && (contains(text, "/home/user/") || contains(text, "\\Users\\user\\"));
        outline_.has_stand_ins = outline_.has_stand_ins || redacted != text || has_home;
    }

    Outline outline_;
};

/// A terminal shows the machine only while nothing is wrong. Someone who is asked for help needs it most when
/// something is.
void add_machine(OutlinePage& page, const Report& report) {
    if (!has_problem(report.findings) || page.style().verbose) return;
    std::vector<Evidence> overview;
    if (const auto* check = std::get_if<CheckAnswer>(&report.answer)) overview = check->overview;
    if (const auto* process = std::get_if<ProcessAnswer>(&report.answer)) overview = process->overview;
    if (const auto* explained = std::get_if<ExplainAnswer>(&report.answer)) overview = explained->overview;
    if (overview.empty()) return;
    page.heading(msg("What was read:"));
    page.evidence(overview);
}

/// Some reports start with a table of all that was looked at. It goes after the findings, and the tally last.
void put_verdict_first(std::vector<Section>& sections) {
    const auto verdict = std::ranges::find_if(sections, [](const Section& one) { return !one.lead.empty(); });
    if (verdict == sections.end()) return;
    if (sections.front().title.empty()) sections.front().title = render(msg("What was read:"));
    std::ranges::rotate(sections, verdict);
    std::ranges::stable_partition(sections, [](const Section& one) { return !one.title.empty(); });
}

/// What has a plain heading, follows a verdict and holds nothing to type is a detail.
void fold_details(std::vector<Section>& sections) {
    bool follows_verdict = false;
    for (auto& section : sections) {
        const bool has_commands = std::ranges::count(section.blocks, Block::Kind::commands, &Block::kind) > 0;
        section.is_folded = follows_verdict && section.lead.empty() && !section.title.empty() &&
                            !section.blocks.empty() && !has_commands;
        follows_verdict = follows_verdict || !section.lead.empty();
    }
}

}  // namespace

Message stand_in_notice() {
    return msg(
        "Private names in these commands are replaced by stand-ins, such as \"user\". Put your own back, or add "
        "--no-redact.");
}

Outline outline_of(const Report& report, const Style& style) {
    OutlinePage page(style);
    // As text, these lines are bare, for a shell to evaluate.
    if (const auto* env = std::get_if<EnvAnswer>(&report.answer); env != nullptr && env->selection) {
        page.commands(env->selection->commands);
    } else {
        std::visit([&](const auto& answer) { write(page, answer, report); }, report.answer);
    }
    add_machine(page, report);
    auto outline = page.take();
    auto& sections = outline.sections;
    const bool is_diff = std::holds_alternative<DiffAnswer>(report.answer);
    if (is_diff && sections.size() > 1) {
        // The lines that name the two sides go under the verdict.
        append(sections[0].blocks, std::exchange(sections[1].blocks, {}));
        sections[1].blocks = std::move(sections[0].blocks);
        sections.erase(sections.begin());
    }
    if (has_problem(report.findings)) put_verdict_first(sections);
    const bool is_comparison = is_diff || std::holds_alternative<FleetAnswer>(report.answer) ||
                               std::holds_alternative<PythonsAnswer>(report.answer);
    // A manual page and a comparison are all substance.
    if (!std::holds_alternative<DocAnswer>(report.answer) && !is_comparison) fold_details(sections);
    return outline;
}

}  // namespace cuwhy::report
