#include "base/text.h"
#include "report/text_parts.h"

namespace cuwhy::report {
namespace {

/// Each side has a line of its own, since a value can be as long as a path.
void write_differences(Page& page, const std::vector<Difference>& differences) {
    const auto value = [](const std::string& text) { return text.empty() ? render(msg("none")) : text; };
    std::vector<Page::Row> rows;
    for (const auto& difference : differences)
        append(rows, {{render(difference.label), "A", value(difference.one)}, {"", "B", value(difference.other)}});
    page.table(rows);
}

const char* letter_of(size_t side) { return side == 0 ? "A" : "B"; }

void write_unexplained(Page& page, const DiffAnswer& answer) {
    auto weighty = answer.differences;
    std::erase_if(weighty, [](const Difference& difference) { return !difference.matters; });
    if (!weighty.empty()) page.heading(msg("Differences that can matter to CUDA:"));
    write_differences(page, weighty);

    auto harmless = answer.differences;
    std::erase_if(harmless, std::mem_fn(&Difference::matters));
    if (harmless.empty()) return;
    if (page.style().verbose) {
        page.heading(msg("Differences that explain nothing here:"));
        write_differences(page, harmless);
        return;
    }
    std::vector<std::string> names;
    for (const auto& difference : harmless)
        add_once(names, difference.key.starts_with("package:nvidia-") ? "nvidia-*" : render(difference.label));
    page.gap();
    page.paragraph(msg("These differ too, and explain nothing here (--verbose shows them): {names}",
                       {{"names", join(names, ", ")}}),
                   0);
}

}  // namespace

void write(Page& page, const DiffAnswer& answer, const Report& /*report*/) {
    for (size_t side = 0; side < answer.names.size(); ++side)
        page.line(std::string(letter_of(side)) + ": " + answer.names.at(side));
    if (answer.are_alike() && answer.shared.empty()) {
        page.headline(Tone::good, render(msg("alike")),
                      msg("the two set-ups do not differ in anything that matters to CUDA"));
        page.paragraph(
            msg("If the program works on only one, look at its data, its settings and its code. Do not reinstall "
                "anything."));
        page.paragraph(
            msg("For a \"device-side assert\", this finds the line: cuwhy run --cpu -- python your_script.py"));
    }
    for (const auto& [side, finding, differences] : answer.explained) {
        write_headline(page, finding,
                       msg("only on {side}: {summary}", {{"side", letter_of(side)}, {"summary", finding.summary}}));
        page.gap();
        write_differences(page, differences);
        if (!finding.fix || (answer.fix && !finding.fix->install.empty())) continue;
        page.headline(Tone::good, render(msg("fix")), finding.fix->summary);
        write_fix_body(page, *finding.fix);
    }
    for (const auto& finding : answer.shared)
        write_headline(page, finding, msg("on both: {summary}", {{"summary", finding.summary}}));
    write_unexplained(page, answer);

    const std::vector<Argument> sides{{"this", letter_of(answer.changed_side)},
                                      {"that", letter_of(1 - answer.changed_side)},
                                      {"why", answer.why_no_fix}};
    if (answer.fix) {
        page.headline(Tone::good, render(msg("to make {this} like {that}", sides)), answer.fix->summary);
        write_fix_body(page, *answer.fix);
    }
    page.gap();
    if (!answer.why_no_fix.empty()) page.paragraph(msg("{this} cannot have the packages of {that}: {why}", sides), 0);
    if (!answer.is_complete)
        page.paragraph(msg("Only what is known of both sides was compared. \"cuwhy snapshot\" on each tells all."), 0);
}

}  // namespace cuwhy::report
