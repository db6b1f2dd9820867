#include "report/text_parts.h"

namespace cuwhy::report {
namespace {

Message name_of_step(const std::string& step) {
    if (step == "kernel") return msg("a small kernel");
    if (step == "matrix-product") return msg("a matrix product");
    if (step == "convolution") return msg("a convolution");
    if (step == "peer-copy") return msg("a copy");
    return step == "backward" ? msg("a backward pass") : msg("the import");
}

/// Eight GPUs make 56 copies, so those that passed are only counted.
void write_copies(Page& page, const std::vector<PeerCopy>& copies, bool is_calm) {
    const auto count = [&](bool is_direct) {
        return std::ranges::count_if(
            copies, [&](const PeerCopy& copy) { return !copy.call.failed() && copy.is_direct == is_direct; });
    };
    page.gap();
    if (count(true) + count(false) > 0) {
        page.paragraph(msg("Copies between GPUs that arrived intact: {direct} direct, {staged} through main memory.",
                           {{"direct", count(true)}, {"staged", count(false)}}),
                       0);
    } else if (copies.empty() && is_calm) {
        page.paragraph(msg("Nothing was copied, since that takes two GPUs."), 0);
    }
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
        if (trial.step == "peer-copy" && trial.passed && !page.style().verbose) continue;
        rows.push_back({render(trial.passed ? msg("passed") : msg("FAILED")), trial.gpu,
                        (trial.framework.empty() ? "" : trial.framework + ": ") + render(name_of_step(trial.step))});
    }
    page.gap();
    page.table(rows);
    if (report.facts && report.facts->health)
        write_copies(page, report.facts->health->copies, !has_error(report.findings));
    write_findings(page, report.findings);
    if (!answer.asked_frameworks && !has_error(report.findings)) {
        page.gap();
        page.paragraph(msg("That tests the GPU and the driver. To test your framework too: cuwhy probe --framework"),
                       0);
    }
    write_tally(page, report.findings);
}

}  // namespace cuwhy::report
