#include "base/text.h"
#include "report/text_parts.h"

namespace cuwhy::report {
namespace {

bool is_odd_in(const Difference& difference, const NodeGroup& group) {
    // Where nothing else tells a group from the usual one, the small things may.
    return difference.matters || std::ranges::none_of(group.differences, &Difference::matters);
}

Message state_of(const NodeGroup& group) {
    if (group.effect == DriverEffect::breaks) return msg("would break");
    if (group.effect == DriverEffect::broken_already) return msg("broken already");
    if (has_problem(group.findings)) return verbatim(group.findings.front().cause);
    if (group.effect == DriverEffect::cures) return msg("would be cured");
    return group.differences.empty() || group.effect ? msg("no problem found") : msg("differs");
}

void write_fleet_summary(Page& page, const FleetAnswer& answer, const Report& report) {
    std::ptrdiff_t all = 0;
    std::ptrdiff_t broken = 0;
    std::vector<Page::Row> rows;
    for (const auto& group : answer.groups) {
        all += std::ssize(group.nodes);
        if (group.effect ? group.effect == DriverEffect::breaks : has_error(group.findings))
            broken += std::ssize(group.nodes);
        rows.push_back({std::to_string(group.nodes.size()), render(state_of(group)), group.range});
    }
    for (const auto& silent : answer.silent)
        rows.push_back({std::to_string(silent.nodes.size()), render(msg("no snapshot")), silent.range});

    const std::vector<Argument> counts{{"broken", broken}, {"all", all}, {"driver", answer.supposed_driver}};
    const Tone calm = has_problem(report.findings) ? Tone::caution : Tone::good;
    page.headline(broken > 0 ? Tone::bad : calm, "fleet",
                  answer.supposed_driver.empty()
                      ? msg("errors on {broken} of the {all} nodes that answered", counts)
                      : msg("driver {driver} would break {broken} of the {all} nodes that answered", counts));
    page.gap();
    page.table(rows);
}

void write_group(Page& page, const NodeGroup& group) {
    const auto shown = [](const std::string& value) { return value.empty() ? msg("none") : verbatim(value); };
    page.group_heading(group.is_usual ? msg("usual: {nodes}", {{"nodes", group.range}}) : verbatim(group.range));
    std::vector<Evidence> lines;
    for (const auto& difference : group.differences) {
        if (!is_odd_in(difference, group) && !page.style().verbose) continue;
        lines.push_back(
            {difference.label,
             msg("{value} (usual: {usual})", {{"value", shown(difference.one)}, {"usual", shown(difference.other)}}),
             ""});
    }
    page.gap();
    page.evidence(lines.empty() ? group.overview : lines);

    auto in_full = group.findings;
    const auto is_brief = [&](const Finding& one) { return one.severity == Severity::note && !page.style().verbose; };
    std::erase_if(in_full, is_brief);
    write_findings(page, in_full);
    for (const auto& finding : group.findings) {
        if (is_brief(finding)) write_headline(page, finding, finding.summary);
    }
}

}  // namespace

void write(Page& page, const FleetAnswer& answer, const Report& report) {
    write_fleet_summary(page, answer, report);
    for (const auto& group : answer.groups) write_group(page, group);
    for (const auto& silent : answer.silent) {
        page.group_heading(verbatim(silent.range));
        page.headline(Tone::caution, render(msg("no snapshot")), silent.why);
    }
    write_tally(page, report.findings);
}

}  // namespace cuwhy::report
