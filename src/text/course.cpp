#include "text/course.h"

#include <re2/re2.h>

#include "base/text.h"

namespace cuwhy::text {
namespace {

/// How far from a match the words may stand that say how it was printed.
constexpr size_t kMannerReach = 300;
/// One such line may be a poster's own words, or a setting.
constexpr int kStepsThatShowProgress = 3;
constexpr size_t kLinesOfContext = 3;

std::string_view last_part(std::string_view text, size_t length) {
    return text.substr(text.size() - std::min(text.size(), length));
}

}  // namespace

const RE2& Course::form(std::string_view name) {
    auto& known = compiled_[name];
    if (!known) known = std::make_shared<RE2>(wordings_->expanded("%" + std::string(name)), RE2::Latin1);
    return *known;
}

bool Course::has(std::string_view name, std::string_view text) {
    return RE2::PartialMatch({text.data(), text.size()}, form(name));
}

bool Course::is_source(const Setting& setting) {
    if (setting.head.empty() || setting.head.size() > kMannerReach) return false;
    const bool continues_a_call = setting.line_above.ends_with('(') && has("source_text", setting.head);
    if (!continues_a_call && !has("source_line", setting.head)) return false;
    // A traceback that was cut short still shows that this line has run.
    const bool has_run = setting.head.starts_with('-') || has("frame", setting.line_above);
    const auto is_exception = [&](std::string_view line) { return has("exception", line); };
    return !has_run || std::ranges::any_of(setting.lines_below, is_exception);
}

Symptom::Manner Course::manner_of(const Setting& setting) {
    using Manner = Symptom::Manner;
    const auto line = std::string(last_part(setting.head, kMannerReach)).append(setting.rest.substr(0, kMannerReach));
    if (setting.is_marked_as_warning) return Manner::warned;
    if (has("exception", line)) return Manner::raised;
    if (has("warning", line) || has("goes_on", line)) return Manner::warned;
    // A message may start under its heading, or have been wrapped.
    const bool is_continued = !setting.line_above.ends_with('.') && !has("error", line) &&
                              (setting.line_above.size() <= 80 || setting.line_above.ends_with(':'));
    if (is_continued && has("exception", setting.line_above)) return Manner::raised;
    return is_continued && has("warning", setting.line_above) ? Manner::warned : Manner::stated;
}

bool Course::shows_progress(std::string_view text) {
    if (has("finish", text)) return true;
    re2::StringPiece rest(text.data(), text.size());
    int steps = 0;
    while (steps < kStepsThatShowProgress && RE2::FindAndConsume(&rest, form("step"))) ++steps;
    return steps == kStepsThatShowProgress;
}

std::optional<LastException> Course::last_exception(std::span<const std::string_view> lines) {
    for (size_t index = lines.size(); index-- > 0;) {
        const auto line = lines[index].substr(0, kMannerReach);
        if (!has("exception", line) || has("consequence", line)) continue;
        size_t first = index;
        for (size_t above = index - std::min(index, kLinesOfContext); above < index; ++above) {
            if (has("frame", lines[above])) first = above;
        }
        LastException found{.index = index};
        for (size_t at = first; at < std::min(lines.size(), index + kLinesOfContext); ++at)
            found.context.append(lower(lines[at].substr(0, kMannerReach))).push_back(' ');
        found.is_about_gpu = has("gpu_word", found.context);
        found.is_own_bug = has("own_bug", line);
        found.is_of_a_new_run = has("unparsed", line) && !contains(found.context, "-packages");
        return found;
    }
    return std::nullopt;
}

}  // namespace cuwhy::text
