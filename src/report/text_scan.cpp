#include <functional>
#include <set>

#include "base/text.h"
#include "report/text_parts.h"

namespace cuwhy::report {
namespace {

std::set<Capability> columns_of(const std::vector<ScannedFile>& files) {
    std::set<Capability> columns;
    for (const auto& file : files) {
        for (const auto& [target, count] : file.entries) columns.insert(target.capability);
        for (const auto& [capability, count] : file.lto_entries) columns.insert(capability);
    }
    return columns;
}

std::string cell(const ScannedFile& file, Capability column) {
    std::string marks;
    for (const auto& [target, count] : file.entries) {
        const char cubin_mark = target.suffix == '\0' ? 'x' : target.suffix;
        const char mark = target.kind == Target::Kind::ptx ? 'p' : cubin_mark;
        if (target.capability == column && !includes(marks, mark)) marks += mark;
    }
    if (file.lto_entries.contains(column)) marks += 'l';
    return marks.empty() ? "." : marks;
}

/// The folder or wheel is a heading, so that the rows stay short.
std::pair<std::string, std::string> place_and_name(const std::string& path) {
    const auto cut = path.find_last_of("/!");
    return cut == std::string::npos ? std::pair(std::string(), path)
                                    : std::pair(path.substr(0, cut + 1), path.substr(cut + 1));
}

/// A table with a row for each file, under the headings of their folders. The name comes last, as it may be long.
void write_by_folder(Page& page, const std::vector<ScannedFile>& files, Page::Row header,
                     const std::function<Page::Row(const ScannedFile&)>& cells) {
    std::vector<Page::Row> rows;
    if (!header.empty()) rows.push_back(std::move(header));
    std::string current;
    for (const auto& file : files) {
        const auto [place, name] = place_and_name(file.path);
        if (place != current) rows.push_back({place});
        current = place;
        rows.push_back(cells(file));
        rows.back().push_back(name);
    }
    page.table(rows, 1);
}

void write_legend(Page& page, const std::string& marks) {
    const std::vector<std::pair<char, Message>> meanings{
        {'x', msg("machine code; it also runs on later GPUs of the same generation")},
        {'a', msg("machine code for this architecture only, such as sm_90a")},
        {'f', msg("machine code for this family, such as sm_100f")},
        {'p', msg("PTX, which the driver can translate")},
        {'l', msg("LTO IR, which only a linker can use")}};
    std::vector<Page::Row> rows;
    for (const auto& [mark, meaning] : meanings) {
        if (includes(marks, mark)) rows.push_back({{mark}, render(meaning)});
    }
    page.gap();
    page.table(rows);
}

void write_grid(Page& page, const std::vector<ScannedFile>& files) {
    const auto columns = columns_of(files);
    Page::Row header;
    for (const auto column : columns) header.push_back(std::to_string(column.number));
    header.emplace_back();
    std::string marks;
    page.heading(msg("Architectures (86 is sm_86):"));
    write_by_folder(page, files, header, [&](const ScannedFile& file) {
        Page::Row row;
        for (const auto column : columns) marks += row.emplace_back(cell(file, column));
        return row;
    });
    write_legend(page, marks);
}

Message verdict_of(const Coverage& coverage) {
    const std::vector<Argument> counts{
        {"served", coverage.served()}, {"parts", coverage.parts}, {"ptx", coverage.through_ptx}};
    if (coverage.served() == 0) return msg("not at all");
    auto verdict =
        coverage.served() == coverage.parts ? msg("wholly") : msg("partly: {served} of {parts} parts", counts);
    if (coverage.doubtful > 0) return msg("{verdict}, but for another chip", {{"verdict", verdict}});
    if (coverage.native == 0) return msg("{verdict}, through PTX", {{"verdict", verdict}});
    return coverage.through_ptx == 0
               ? verdict
               : msg("{verdict} ({ptx} through PTX)", {{"verdict", verdict}, {"ptx", coverage.through_ptx}});
}

void write_coverage(Page& page, std::vector<ScannedFile> files) {
    std::erase_if(files, [](const ScannedFile& file) { return file.coverage.empty(); });
    bool some_are_sparse = false;
    for (size_t gpu = 0; !files.empty() && gpu < files.front().coverage.size(); ++gpu) {
        const Coverage& first = files.front().coverage[gpu];
        const auto name = first.gpu.empty() ? first.capability.sm() : first.gpu + " (" + first.capability.sm() + ")";
        page.heading(msg("How far each file serves {gpu}:", {{"gpu", name}}));
        write_by_folder(page, files, {}, [&](const ScannedFile& file) {
            some_are_sparse = some_are_sparse || std::string_view(extent_of(file.coverage[gpu])) == "some";
            return Page::Row{render(verdict_of(file.coverage[gpu])) + " "};
        });
    }
    page.gap();
    if (some_are_sparse)
        page.paragraph(msg(
            "\"Partly\" is normal for PyTorch and for NVIDIA's libraries: they have extra kernels for single GPUs."));
}

void write_counts(Page& page, const std::vector<ScannedFile>& files) {
    for (const auto& file : files) {
        std::vector<std::string> counts;
        for (const auto& [target, count] : file.entries) counts.push_back(target.name() + "=" + std::to_string(count));
        page.gap();
        page.line(file.path);
        page.paragraph(verbatim(join(counts, " ")));
    }
}

}  // namespace

void write(Page& page, const ScanAnswer& answer, const Report& report) {
    auto files = answer.files;
    const auto is_bare = [](const ScannedFile& file) { return file.entries.empty() && file.lto_entries.empty(); };
    std::erase_if(files, is_bare);
    std::ranges::stable_sort(files, {}, [](const ScannedFile& file) { return place_and_name(file.path); });
    if (!files.empty()) {
        write_grid(page, files);
        write_coverage(page, files);
        if (page.style().verbose) write_counts(page, files);
    }

    page.gap();
    bool found_little = files.empty();
    for (const auto& file : answer.files) {
        const std::vector<Argument> names{{"path", file.path}};
        if (!file.code.empty() || !file.lto_entries.empty()) continue;
        page.paragraph(is_bare(file) ? msg("No GPU code was found in {path}", names)
                                     : msg("Only a stub without kernels was found in {path}", names),
                       0);
        found_little = true;
    }
    if (answer.files.empty()) page.paragraph(msg("No GPU code was found."), 0);
    if (answer.binaries_without_code > 0)
        page.paragraph(msg("Binary files in which none was found: {count}.", {{"count", answer.binaries_without_code}}),
                       0);
    if (found_little) {
        page.paragraph(
            answer.deep
                ? msg("Code that is compiled at run time is in no file.")
                : msg("Some libraries keep their code in other places, where --deep looks, or compile it at run time."),
            0);
    }
    write_findings(page, report.findings);
    write_unknowns(page, answer.unread);
    write_tally(page, report.findings);
}

}  // namespace cuwhy::report
