#include "report/text_parts.h"

namespace cuwhy::report {

void write(Page& page, const DocAnswer& answer, const Report& /*report*/) {
    if (answer.is_index) {
        std::vector<Page::Row> rows;
        for (const auto& entry : answer.pages) rows.push_back({entry.id, render(entry.title)});
        page.heading(msg("Causes. To read about one: cuwhy doc CAUSE"));
        page.gap();
        page.table(rows);
        return;
    }
    const auto section = [&](const Message& heading, const Message& text) {
        page.heading(heading);
        page.paragraph(text);
    };
    for (const auto& entry : answer.pages) {
        page.headline(Tone::strong, entry.id, entry.title);
        section(msg("What it means"), entry.meaning);
        section(msg("What you see"), entry.signs);
        section(msg("What to do"), entry.cure);
    }
}

}  // namespace cuwhy::report
