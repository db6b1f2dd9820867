#include "text/own_report.h"

#include <array>
#include <utility>

#include "base/text.h"

namespace cuwhy::text {
namespace {

/// With Markdown's marks before it, in any language.
constexpr size_t kLongestSeverity = 20;
constexpr size_t kLongestHeadline = 3;
/// A report that was cut short has no last line to know it by.
constexpr size_t kLongestFinding = 60;
constexpr size_t kMostVerdicts = 16;

std::string_view severity_named(std::string_view word) {
    using Names = std::array<std::string_view, 4>;
    for (const Names& names : {Names{"error", "エラー", "오류", "错误"}, Names{"warning", "警告", "경고", "警告"},
                               Names{"note", "注記", "참고", "提示"}}) {
        if (includes(names, word)) return names.front();
    }
    return {};
}

}  // namespace

bool OwnReports::take_headline(std::string_view line, size_t number) {
    const size_t bracket = line.substr(0, kLongestSeverity).find('[');
    if (bracket == std::string_view::npos || bracket == 0) return false;
    const auto severity = severity_named(trim(line.substr(0, bracket), "#` "));
    if (severity.empty()) return false;
    const auto cause = before(line.substr(bracket + 1), "]");
    if (causes_->find(cause) == nullptr || verdicts_.size() == kMostVerdicts) return false;
    verdicts_.push_back({.id = "own-verdict",
                         .is_failure = false,
                         .text = std::string(trim(after(line, "]"), "`: ").substr(0, 400)),
                         .source = "line " + std::to_string(number),
                         .line = number,
                         .values = {{"cause", std::string(cause)}, {"severity", std::string(severity)}}});
    return true;
}

bool OwnReports::is_evidence(std::string_view line, size_t number) {
    const bool follows_a_gap = number > std::exchange(last_number_, number) + 1;
    if (take_headline(line, number)) {
        paragraph_ = contains(line, "cuwhy doc ") ? 0 : 1;
        return false;
    }
    if (paragraph_ == 0) return true;
    Symptom& verdict = verdicts_.back();
    if (number > verdict.line + kLongestFinding || line.starts_with("Traceback (")) {
        paragraph_ = 0;
        return true;
    }
    verdict.values["last_line"] = std::to_string(number);
    if (follows_a_gap) ++paragraph_;
    const bool is_note = verdict.value("severity") == "note";
    if (paragraph_ == 1 && !is_note && number < verdict.line + kLongestHeadline)
        verdict.text.append(" ").append(line.substr(0, 200));
    if (contains(line, "cuwhy doc ") || (is_note && paragraph_ > 1)) paragraph_ = 0;
    if (is_note) return paragraph_ == 0;
    // Markdown has the evidence in a table.
    return paragraph_ == 2 || line.starts_with('|');
}

std::string_view OwnReports::evidence_in(std::string_view line, size_t number) {
    if (!is_evidence(line, number)) return {};
    if (paragraph_ == 0) return line;
    return before(line.starts_with("Seen ") ? after(line, " ") : line, " from line ");
}

std::vector<Symptom> OwnReports::finish() {
    paragraph_ = 0;
    last_number_ = 0;
    return std::exchange(verdicts_, {});
}

}  // namespace cuwhy::text
