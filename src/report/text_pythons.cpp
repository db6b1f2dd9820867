#include "base/text.h"
#include "base/unicode.h"
#include "report/text_parts.h"
#include "report/wrap.h"

namespace cuwhy::report {
namespace {

std::string verdict_of(const JudgedPython& python) {
    if (has_problem(python.findings)) {
        const Finding& first = python.findings.front();
        return render(first.severity == Severity::error ? msg("error") : msg("warning")) + "[" + first.cause + "]";
    }
    if (python.confirmed) return render(msg("ok"));
    if (!python.package.empty()) return render(msg("no problem found"));
    return render(python.unknown.empty() ? msg("no GPU package") : msg("not everything could be read"));
}

/// A table would wrap a long path, and each Python is to have one line.
void write_python_lines(Page& page, const std::vector<JudgedPython>& pythons) {
    size_t verdict_width = 0;
    size_t package_width = 0;
    for (const auto& python : pythons) {
        verdict_width = std::max(verdict_width, display_width(verdict_of(python)));
        package_width = std::max(package_width, display_width(python.package));
    }
    page.gap();
    for (const auto& python : pythons)
        page.line("  " + padded(verdict_of(python), verdict_width + 2) + padded(python.package, package_width + 2) +
                      python.name,
                  has_error(python.findings) ? Tone::bad : Tone::plain);
}

Message use_of_gpu(const RunningProcess& process) {
    const std::vector<Argument> names{{"name", process.name}, {"holder", process.holder.value_or(0)}};
    if (!process.was_read) return msg("it could not be read, so nothing is known of it");
    if (process.holder) return msg("{name} has the GPU open, in its process {holder}", names);
    if (process.uses_gpu.is(true)) return msg("{name} has the GPU open", names);
    return process.uses_gpu.is(false) ? msg("{name} does not have the GPU open", names)
                                      : msg("whether {name} has the GPU open is not known", names);
}

}  // namespace

void write(Page& page, const PythonsAnswer& answer, const Report& report) {
    const auto is_broken = [](const JudgedPython& python) { return has_error(python.findings); };
    const auto broken = std::ranges::count_if(answer.pythons, is_broken);
    const Tone calm = has_problem(report.findings) ? Tone::caution : Tone::good;
    page.headline(has_error(report.findings) ? Tone::bad : calm, "Python",
                  answer.pythons.empty() ? msg("none was found here")
                                         : msg("errors in {broken} of the {all} that were found",
                                               {{"broken", broken}, {"all", std::ssize(answer.pythons)}}));
    write_python_lines(page, answer.pythons);
    write_findings(page, answer.shared);

    std::vector<Command> commands;
    auto unknown = report.facts ? unknowns(*report.facts) : std::vector<Unknown>{};
    for (const auto& python : answer.pythons) {
        append(unknown, python.unknown);
        auto own = python.findings;
        std::erase_if(own, [&](const Finding& finding) {
            return finding.severity == Severity::note ||
                   std::ranges::find(answer.shared, finding.cause, &Finding::cause) != answer.shared.end();
        });
        if (own.empty()) continue;
        // Under a kernel's own variables, --python would not show it.
        if (!page.style().verbose && !python.has_own_variables) {
            commands.push_back(Command::of({"cuwhy", "--python", python.executable}));
            continue;
        }
        page.group_heading(verbatim(python.name));
        write_findings(page, own);
    }
    if (!commands.empty()) page.heading(msg("For the cause and the fix of each, add --verbose, or run:"));
    page.gap();
    // As one script, they would end with the first, whose status is 1.
    for (const auto& command : shareable(commands, page.style()))
        page.line("  " + command_line(command, page.style().shell), Tone::strong);
    write_unknowns(page, unknown);
}

void write(Page& page, const ProcessAnswer& answer, const Report& report) {
    const RunningProcess& process = answer.process;
    page.headline(process.uses_gpu.is(true) ? Tone::good : Tone::caution,
                  render(msg("process {pid}", {{"pid", process.id}})), use_of_gpu(process));
    if (!process.was_read) {
        if (report.facts) write_unknowns(page, unknowns(*report.facts));
        return;
    }
    if (process.uses_gpu.is(false) && !has_problem(report.findings))
        page.paragraph(
            msg("Nothing was found that keeps it from the GPU. It may be idle, or may not have asked for the "
                "GPU. Give its log to: cuwhy explain"));
    write(page, static_cast<const CheckAnswer&>(answer), report);
}

}  // namespace cuwhy::report
