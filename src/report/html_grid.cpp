#include "report/html_parts.h"

namespace cuwhy::report {
namespace {

/// Most architectures are for other GPUs, which is no fault; only the verdict on the whole build is marked as one.
std::string fit_cell(CodeGrid::Fit fit, bool is_verdict, const Style& style) {
    switch (fit) {
        case CodeGrid::Fit::native: return element("td", "good", "✓ " + html_text(msg("fits"), style));
        case CodeGrid::Fit::through_ptx: return element("td", "good", "✓ " + html_text(msg("through PTX"), style));
        case CodeGrid::Fit::doubtful: return element("td", "caution", "! " + html_text(msg("in doubt"), style));
        case CodeGrid::Fit::no: break;
    }
    const auto words = html_text(msg("does not fit"), style);
    return is_verdict ? element("td", "bad", "✕ " + words) : element("td", "", "–", "aria-label=\"" + words + "\"");
}

std::string architecture_row(const CodeGrid::Row& row, const CodeGrid& grid, const Style& style) {
    auto cells = element(
        "th", "", html_text(row.target.name()) + " " + element("small", "", html_text(verbatim(row.family), style)),
        "scope=\"row\"");
    for (const auto fit : row.fits) cells += fit_cell(fit, false, style);
    if (!row.is_built) {
        cells += element("td", "", html_text(msg("not in this build"), style),
                         "colspan=\"" + std::to_string(grid.columns.size()) + "\"");
    }
    return element("tr", row.is_built ? "" : "lacking", cells);
}

}  // namespace

std::string grid_figure(const CodeGrid& grid, const Style& style) {
    auto head = element("td", "", "");
    const auto whole = grid.has_driver ? msg("The whole build, with this driver") : msg("The whole build");
    auto foot = element("th", "", html_text(whole, style), "scope=\"row\"");
    for (const auto& column : grid.columns) {
        head += element("th", "", html_text(column.gpu, style) + " " + element("small", "", column.capability.sm()),
                        "scope=\"col\"");
        foot += fit_cell(column.fit, true, style);
    }
    std::string rows;
    for (const auto& row : grid.rows) rows += architecture_row(row, grid, style);
    const auto table = element("thead", "", element("tr", "", head)) + element("tbody", "", rows) +
                       element("tfoot", "", element("tr", "", foot));
    const auto caption = msg("The code in {build}, and the GPUs that run it", {{"build", grid.build}});
    return element(
        "figure", "card fits",
        element("figcaption", "", html_text(caption, style)) + element("div", "scrolls", element("table", "", table)));
}

}  // namespace cuwhy::report
