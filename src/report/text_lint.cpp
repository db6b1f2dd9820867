#include "report/text_parts.h"

namespace cuwhy::report {
namespace {

Message what_it_runs_on(const Support& support) {
    if (!support.cuda) return msg("the CPU only");
    auto driver = support.least_driver ? msg("driver {least} or newer", {{"least", support.least_driver->text()}})
                                       : msg("a driver for CUDA {cuda}", {{"cuda", support.cuda->text()}});
    if (support.gpus.empty()) return driver;
    const auto name = [](const Support::Architecture& one) {
        return one.capability.sm() + (one.family.empty() ? "" : " (" + one.family + ")");
    };
    return msg("GPUs from {oldest} to {newest}, with {driver}",
               {{"oldest", name(support.gpus.front())}, {"newest", name(support.gpus.back())}, {"driver", driver}});
}

}  // namespace

void write(Page& page, const LintAnswer& answer, const Report& report) {
    const bool calm = !has_problem(report.findings);
    if (calm) {
        auto verdict = answer.has_gpus
                           ? msg("what the files install fits the GPUs")
                           : msg("nothing in the files fails on every machine. To judge them for a GPU, add --gpu");
        if (answer.supports.empty()) verdict = msg("the files name no framework that cuwhy could judge");
        const bool is_sure = answer.has_gpus && answer.unknown.empty() && !answer.supports.empty();
        page.headline(is_sure ? Tone::good : Tone::caution, render(is_sure ? msg("ok") : msg("no problem found")),
                      verdict);
    }
    write_findings(page, report.findings);
    page.gap();
    if (!answer.supports.empty()) page.heading(msg("What the files install, and what it runs on:"));
    for (const auto& support : answer.supports) {
        page.paragraph(msg("{file}:{line}: {why}", {{"file", support.place.file},
                                                    {"line", support.place.line},
                                                    {"why", support.package + " " + support.version}}));
        page.paragraph(what_it_runs_on(support), 4);
    }
    write_unknowns(page, answer.unknown);
    write_tally(page, report.findings);
}

}  // namespace cuwhy::report
