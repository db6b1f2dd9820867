#include "text/traceback.h"

#include <re2/re2.h>

#include <array>

#include "base/text.h"

namespace cuwhy::text {
namespace {

constexpr size_t kNearAbove = 600;
constexpr size_t kNearBelow = 250;

bool is_library(std::string_view file) {
    const auto path = lower(replace_all(file, "\\", "/"));
    return contains(path, "-packages/") || contains(path, "/lib/python") || contains(path, "/lib/runpy") ||
           contains(path, "/torch/") || contains(path, "/cuwhy-cpu-") || path.ends_with(".pyx") ||
           (path.starts_with('<') && !path.starts_with("<ipython"));
}

std::vector<Frame> frames_in(std::string_view text) {
    // Python, IPython's files and cells, and rich.
    static const RE2 pattern(
        R"re(File "([^"]+)", line (\d+)|File ([^ "]+):(\d+), in |(Cell In ?\[\d+\]), line (\d+)|([^ "]+\.py):(\d+) in )re",
        RE2::Latin1);
    std::vector<Frame> frames;
    re2::StringPiece rest(text.data(), text.size());
    std::array<std::string, 8> parts;
    auto& [a, b, c, d, e, f, g, h] = parts;
    while (RE2::FindAndConsume(&rest, pattern, &a, &b, &c, &d, &e, &f, &g, &h)) {
        frames.push_back({a + c + e + g, to_int(b + d + f + h).value_or(0)});
    }
    return frames;
}

}  // namespace

std::string ExtensionFinder::last_in(std::string_view text) {
    if (!compiled_) compiled_ = std::make_shared<RE2>("(?i)(" + pattern_ + ")", RE2::Latin1);
    re2::StringPiece rest(text.data(), text.size());
    std::string last;
    for (std::string name; RE2::FindAndConsume(&rest, *compiled_, &name) && !name.empty();) {
        // xformers and vLLM each have a copy of FlashAttention inside.
        const bool is_part_of_last =
            lower(name).starts_with("flash") && (last == "xformers" || last.starts_with("vllm"));
        if (!is_part_of_last) last = lower(name);
    }
    if (last.starts_with("vllm") || last.starts_with("torch.ops")) return "vllm";
    return last.starts_with("flash") && last != "flashinfer" ? "flash-attn" : std::string(before(last, "/"));
}

bool is_in_source_code(std::string_view start_of_line) {
    if (start_of_line.empty() || !is_digit(start_of_line.front())) return false;
    static const RE2 pattern(
        R"re(^\d{1,5} (?:#|(?:raise|except|assert|if|elif|return) |(?:\+ |[\w.]+(?:\(| \+?= \(?))?[frb]?["']))re",
        RE2::Latin1);
    return RE2::PartialMatch({start_of_line.data(), start_of_line.size()}, pattern);
}

std::vector<Frame> read_frames(std::string_view above, Symptom& symptom) {
    const auto start = above.rfind("most recent call last");
    auto frames = frames_in(above.substr(start == std::string_view::npos ? 0 : start));
    for (const auto& frame : frames) {
        if (is_library(frame.file)) continue;
        if (symptom.script.empty() && start != std::string_view::npos && frame.file.ends_with(".py"))
            symptom.script = frame.file;
        symptom.frame = frame;
    }
    return frames;
}

void read_traceback(std::string_view above, std::string_view from_there, ExtensionFinder& extensions,
                    Symptom& symptom) {
    const auto frames = read_frames(above, symptom);

    // An error that comes out of the framework's own code is not an extension's, whoever called it.
    const auto innermost = frames.empty() ? "" : replace_all(frames.back().file, "\\", "/");
    const bool inside_torch = contains(innermost, "/torch/") && !contains(innermost, "/_ops.py") &&
                              !contains(innermost, "/autograd/function");
    symptom.extension = extensions.last_in(from_there.substr(0, kNearBelow));
    if (symptom.extension.empty() && !inside_torch)
        symptom.extension = extensions.last_in(above.substr(above.size() - std::min(above.size(), kNearAbove)));
}

}  // namespace cuwhy::text
