#include "report/text_parts.h"

namespace cuwhy::report {
namespace {

Message name_of_step(const std::string& step) {
    if (step == "kernel") return msg("a small kernel");
    if (step == "matrix-product") return msg("a matrix product");
    if (step == "convolution") return msg("a convolution");
    return step == "backward" ? msg("a backward pass") : msg("the import");
}

}  // namespace

void write(Page& page, const ProbeAnswer& answer, const Report& report) {
    const bool any_framework =
        std::ranges::any_of(answer.trials, [](const Trial& trial) { return !trial.framework.empty(); });
    if (!has_error(report.findings) && !answer.trials.empty() && std::ranges::all_of(answer.trials, &Trial::passed)) {
        page.headline(Tone::good, render(msg("ok")),
                      any_framework ? msg("every GPU computed the right results, in each framework too")
                                    : msg("a kernel ran on every GPU, with the right result"));
    }
    std::vector<Page::Row> rows;
    for (const auto& trial : answer.trials) {
        rows.push_back({render(trial.passed ? msg("passed") : msg("FAILED")), trial.gpu,
                        (trial.framework.empty() ? "" : trial.framework + ": ") + render(name_of_step(trial.step))});
    }
    page.gap();
    page.table(rows);
    write_findings(page, report.findings);
    if (!answer.asked_frameworks && !has_error(report.findings)) {
        page.gap();
        page.paragraph(msg("That tests the GPU and the driver. To test your framework too: cuwhy probe --framework"),
                       0);
    }
    write_tally(page, report.findings);
}

}  // namespace cuwhy::report
