#include "base/text.h"
#include "report/text_parts.h"

namespace cuwhy::report {
namespace {

Message contents_of(const Toolkit& toolkit) {
    std::vector<std::string> notes{toolkit.origin == Toolkit::Origin::module ? "module " + toolkit.module
                                                                             : name_of(toolkit.origin)};
    if (toolkit.origin == Toolkit::Origin::standalone) notes.clear();
    if (toolkit.has_nvcc.is(false)) notes.push_back(render(msg("no nvcc")));
    if (toolkit.cudnn) notes.push_back("cuDNN " + toolkit.cudnn->text());
    return verbatim(toolkit.path + (notes.empty() ? "" : " (" + join(notes, ", ") + ")"));
}

/// The toolkit whose entry comes first.
const Toolkit* first_on_library_path(const Facts& facts) {
    const auto* list = facts.variable("LD_LIBRARY_PATH");
    for (const auto entry : words(list == nullptr ? std::string_view{} : *list, ":")) {
        for (const auto& toolkit : facts.toolkits) {
            if (includes(toolkit.library_path_entries, entry)) return &toolkit;
        }
    }
    return nullptr;
}

void write_choices(Page& page, const Facts& facts) {
    const auto that = [&](bool Toolkit::* is_chosen) {
        const auto found = std::ranges::find_if(facts.toolkits, is_chosen);
        return found == facts.toolkits.end() ? nullptr : &*found;
    };
    const auto row = [](const std::string& chooser, const Toolkit* toolkit, const Message& role) {
        return Page::Row{chooser, toolkit == nullptr ? render(msg("none")) : toolkit->version.value_or().text(),
                         render(role)};
    };
    page.heading(msg("Which one each chooses:"));
    const bool is_windows = facts.system.os.is(Os::windows);
    std::vector rows{
        row("PATH", that(&Toolkit::on_path), msg("the nvcc that you type")),
        row(is_windows ? "CUDA_PATH" : "CUDA_HOME", that(&Toolkit::is_home),
            msg("what extensions are compiled with; else that of PATH")),
        row("LD_LIBRARY_PATH", first_on_library_path(facts), msg("the libraries of programs that bring none")),
        row("/usr/local/cuda", that(&Toolkit::is_default), msg("the last resort of most tools"))};
    if (is_windows) rows.resize(2);
    page.table(rows);
}

}  // namespace

void write(Page& page, const EnvAnswer& answer, const Report& report) {
    if (answer.selection) {
        // The semicolons keep the lines apart where a shell joins them, as fish does.
        const Shell shell = page.style().shell;
        for (const auto& command : answer.selection->commands)
            page.line(command_line(command, shell) + (shell == Shell::cmd ? "" : ";"));
        return;
    }
    write_findings(page, report.findings);
    if (!report.findings.empty() || !report.facts) return;
    const auto& toolkits = report.facts->toolkits;
    page.heading(toolkits.empty() ? msg("No CUDA Toolkit was found.") : msg("CUDA Toolkits here:"));
    std::vector<Page::Row> rows;
    for (const auto& toolkit : toolkits)
        rows.push_back({toolkit.version ? toolkit.version->text() : "?", render(contents_of(toolkit))});
    page.table(rows);
    if (!toolkits.empty()) write_choices(page, *report.facts);
    page.gap();
    page.paragraph(msg("A toolkit matters only to what compiles, or loads its libraries: extensions, and frameworks "
                       "that bring no CUDA of their own. A PyTorch wheel needs none."),
                   0);
    if (toolkits.empty() || !toolkits.back().version) return;
    page.heading(msg("To select one in this shell:"));
    page.line("  " + evaluated("cuwhy env --cuda " + toolkits.back().version->text(), page.style().shell),
              Tone::strong);
}

}  // namespace cuwhy::report
