#include <cmath>

#include "base/text.h"
#include "diagnose/detector.h"

/// The figures that a program prints when the GPU's memory runs out.
namespace cuwhy::diagnose {
namespace {

/// `224.00 MiB`, in GiB.
std::optional<double> gibibytes(const std::string& text) {
    const auto number = std::string(leading_number(text));
    if (number.empty() || number.size() > 20) return std::nullopt;
    double size = std::stod(number) * 1024;
    for (const auto* unit : {"TiB", "GiB", "MiB", "KiB"}) {
        if (text.ends_with(unit)) break;
        size /= 1024;
    }
    return size;
}

std::string rounded(double size) {
    const auto tenths = std::lround(size * 10);
    return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10);
}

/// PyTorch's numbers tell four kinds of shortage apart.
Values memory_figures(const Situation& /*situation*/, const Symptom& symptom) {
    const auto size = [&](const char* name) { return gibibytes(symptom.value(name)); };
    const auto tried = size("tried");
    const auto total = size("total");
    const auto allocated = size("allocated");
    const auto free = size("free");
    if (!tried || !total) return {};
    const double unused = size("unused").value_or(std::max(0.0, size("reserved").value_or(0) - allocated.value_or(0)));
    const double others = allocated && free ? *total - *free - *allocated - unused : 0;
    // CUDA itself and a desktop take up to two gigabytes.
    constexpr double kOwnOverhead = 2.0;
    if (*tried > *total) return {{"shortage", "one-tensor"}};
    if (others > std::max({kOwnOverhead, *total / 4, *tried - free.value_or(0)})) {
        // NCCL's buffers, or another framework, may be in the same process.
        const bool is_own = size("in_process").value_or(0) > *allocated + unused + (others / 2);
        return {{"shortage", is_own ? "program" : "other-programs"}, {"others", rounded(others)}};
    }
    if (unused > std::max(*tried - free.value_or(0), *total / 10))
        return {{"shortage", "pieces"}, {"in_pieces", rounded(unused)}};
    return {{"shortage", "program"}};
}

/// The part of the GPU that is free, a little less for safety, as vLLM's option takes it.
Values free_share(const Situation& /*situation*/, const Symptom& symptom) {
    const auto free = gibibytes(symptom.value("free_gib") + " GiB");
    const auto total = gibibytes(symptom.value("total_gib") + " GiB");
    if (!free || !total || *free >= *total) return {};
    constexpr int kMargin = 2;
    constexpr int kLeastOfUse = 30;
    const int percent = static_cast<int>(100 * *free / *total) - kMargin;
    Values values{{"others", rounded(*total - *free)}};
    if (percent >= kLeastOfUse) values.emplace("share_free", "0." + std::to_string(percent));
    return values;
}

/// How many of a model's layers to try, after those that llama.cpp put on the GPU were too many.
Values fewer_layers(const Situation& situation, const Symptom& /*symptom*/) {
    const Symptom* split = situation.saw("layers-offloaded");
    const int layers = split == nullptr ? 0 : to_int(split->value("on_gpu")).value_or(0) / 4 * 3;
    return layers == 0 ? Values{} : Values{{"fewer_layers", layers}};
}

}  // namespace

std::vector<Detector> memory_detectors() {
    return {{"memory-figures", "shortage others in_pieces", nullptr, memory_figures},
            {"free-share", "others share_free", nullptr, free_share},
            {"fewer-layers", "fewer_layers", nullptr, fewer_layers}};
}

}  // namespace cuwhy::diagnose
