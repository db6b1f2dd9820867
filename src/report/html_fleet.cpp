#include "base/text.h"
#include "report/html_parts.h"

namespace cuwhy::report {
namespace {

/// `traits` tell the group from the others. The filter searches them, and each node's name.
std::string node_group(const std::string& classes, const std::string& badge, const std::vector<std::string>& traits,
                       const std::vector<std::string>& nodes, const Style& style) {
    auto caption = element("span", "badge", badge);
    for (const auto& trait : traits) caption += " " + element("span", "trait", trait);
    std::string cells;
    for (const auto& node : nodes) cells += element("li", "", html_text(verbatim(node), style));
    return element("div", "group " + classes, element("p", "", caption) + element("ul", "", cells)) + "\n";
}

std::string answering_group(const NodeGroup& group, const Style& style) {
    std::vector<std::string> traits;
    for (const auto& finding : group.findings) {
        if (finding.severity != Severity::note) add_once(traits, html_text(finding.cause));
    }
    for (const auto& line : group.overview) {
        if (!line.label.empty())
            add_once(traits, element("b", "", html_text(line.label, style)) + " " + html_text(line.text, style));
    }
    for (const auto& difference : group.differences) {
        if (!difference.matters) continue;
        const auto value = difference.one.empty() ? msg("none") : verbatim(difference.one);
        traits.push_back("≠ " + element("b", "", html_text(difference.label, style)) + " " + html_text(value, style));
    }
    const auto draw = [&](const char* tone, const char* sign, const Message& word) {
        const bool is_odd = !group.is_usual || has_problem(group.findings);
        return node_group(tone + std::string(is_odd ? " odd" : ""), sign + html_text(word, style), traits, group.nodes,
                          style);
    };
    if (has_error(group.findings)) return draw("bad", "✕ ", msg("error"));
    if (has_problem(group.findings)) return draw("caution", "! ", msg("warning"));
    return group.is_usual ? draw("plain", "= ", msg("usual")) : draw("aside", "≠ ", msg("differs"));
}

/// The script shows it, so that there is none where it would not work.
std::string node_filter(const Style& style) {
    const auto hint = html_text(msg("Filter by node, GPU, driver or cause"), style);
    return element(
        "div", "filter",
        R"(<input type="search" placeholder=")" + hint + "\" aria-label=\"" + hint + "\">" +
            element("label", "", R"(<input type="checkbox"> )" + html_text(msg("Only the odd ones"), style)) +
            element("output", "", ""),
        "hidden");
}

}  // namespace

std::string node_figure(const FleetAnswer& fleet, const Style& style) {
    // The usual nodes are many, and would push the silent ones out of sight.
    std::string odd;
    std::string usual;
    for (const auto& group : fleet.groups) (group.is_usual ? usual : odd) += answering_group(group, style);
    for (const auto& silent : fleet.silent) {
        odd += node_group("unsure odd", "? " + html_text(msg("no snapshot"), style), {html_text(silent.why, style)},
                          silent.nodes, style);
    }
    return element("figure", "card nodes",
                   element("figcaption", "", html_text(msg("Nodes"), style)) + node_filter(style) + odd + usual);
}

}  // namespace cuwhy::report
