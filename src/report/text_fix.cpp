#include "report/text_parts.h"

namespace cuwhy::report {
namespace {

using Outcome = FixAnswer::Outcome;

void write_undo(Page& page, const FixAnswer& answer) {
    if (!answer.undo) return;
    page.paragraph(msg("To undo it:"));
    page.commands({*answer.undo});
}

void write_plan(Page& page, const FixAnswer& answer, const Fix& plan, const Report& report) {
    for (const auto& finding : report.findings) {
        if (finding.severity != Severity::note) write_headline(page, finding, finding.summary);
    }
    page.headline(Tone::good, render(msg("plan")), plan.summary);
    page.paragraph(msg("It runs this, which changes the packages in {folder}:", {{"folder", answer.folder}}));
    write_fix_body(page, plan);
    write_undo(page, answer);
}

}  // namespace

void write(Page& page, const FixAnswer& answer, const Report& report) {
    switch (answer.outcome) {
        case Outcome::planned: write_plan(page, answer, answer.plan.value_or(Fix{}), report); return;
        case Outcome::declined:
            page.headline(Tone::caution, render(msg("stopped")), msg("nothing was changed"));
            return;
        case Outcome::nothing_to_do:
            page.headline(Tone::good, render(msg("ok")), msg("there is nothing to change"));
            return;
        case Outcome::by_hand:
            page.headline(Tone::caution, render(msg("nothing was changed")), msg("these steps are for you to take"));
            if (answer.plan) write_fix_body(page, *answer.plan);
            page.paragraph(answer.state);
            break;
        case Outcome::failed:
            page.headline(Tone::bad, render(msg("failed")), msg("the installer stopped, and its own words are above"));
            page.paragraph(answer.state);
            break;
        case Outcome::applied:
            if (answer.is_an_undoing) {
                page.headline(Tone::good, render(msg("done")), msg("the fix is taken back"));
                break;
            }
            page.headline(has_error(report.findings) ? Tone::caution : Tone::good, render(msg("done")),
                          has_error(report.findings) ? msg("the install is made, and the check still finds this")
                                                     : msg("the install is made"));
            if (answer.undo && !has_error(report.findings))
                page.paragraph(msg("The check now finds no error. To see the GPU compute: cuwhy probe --framework"));
            break;
    }
    write_undo(page, answer);
    write_findings(page, report.findings);
    write_tally(page, report.findings);
}

}  // namespace cuwhy::report
