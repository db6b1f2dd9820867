#include "text/traceback.h"

#include <re2/re2.h>

#include <array>

#include "base/text.h"

namespace cuwhy::text {
namespace {

constexpr size_t kNearAbove = 600;
constexpr size_t kNearBelow = 250;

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

/// The package whose compiled code the innermost frame calls. Python code that calls PyTorch has no kernels of its own.
std::string package_called_in(std::string_view file, std::string_view source) {
    static const RE2 call(R"re((?:^|[ (=])(?:[a-z]\w*\.)?(\w*(?:_C|_cuda|_CUDA|_ext|_kernels?|_backend))\.\w+\()re",
                          RE2::Latin1);
    std::string module;
    if (!RE2::PartialMatch({source.data(), source.size()}, call, &module) || contains(source, "torch._C")) return "";
    const auto package = before(after(file, "-packages/"), "/");
    if (!package.empty() && !contains(package, ".")) return lower(package);
    return module.starts_with('_') ? "" : lower(module);
}

}  // namespace

bool is_library(std::string_view file) {
    const auto path = lower(replace_all(file, "\\", "/"));
    return contains(path, "-packages/") || contains(path, "/lib/python") || contains(path, "/lib/runpy") ||
           contains(path, "/torch/") || contains(path, "/cuwhy-cpu-") || path.ends_with(".pyx") ||
           (path.starts_with('<') && !path.starts_with("<ipython"));
}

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
    const size_t last_frame = above.rfind("File \"");
    if (symptom.extension.empty() && !contains(innermost, "/torch/") && last_frame != std::string_view::npos &&
        above.size() - last_frame < kNearAbove)
        symptom.extension = package_called_in(innermost, above.substr(last_frame));
}

}  // namespace cuwhy::text
