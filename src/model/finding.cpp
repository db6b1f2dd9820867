#include "model/finding.h"

#include <algorithm>

#include "base/text.h"

namespace cuwhy {

bool Command::installs() const { return includes(words, "install"); }

std::optional<TextLine> TextLine::of(std::string_view source) {
    const auto number = source.starts_with("line ") ? to_int(before(after(source, " "), ",")) : std::nullopt;
    if (!number) return std::nullopt;
    return TextLine{*number, std::string(after(source, ", rank "))};
}

bool has_error(const std::vector<Finding>& findings) {
    return std::ranges::find(findings, Severity::error, &Finding::severity) != findings.end();
}

bool has_problem(const std::vector<Finding>& findings) {
    return std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity != Severity::note; });
}

}  // namespace cuwhy
