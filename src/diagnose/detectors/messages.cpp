#include <cmath>

#include "base/text.h"
#include "diagnose/detector.h"

/// The codes and figures in what a program printed, and what a text says against itself or the machine.
namespace cuwhy::diagnose {
namespace {

/// For a name that the catalog has no text for: CUDNN_STATUS_BAD_PARAM says "bad param".
std::string spelled_out(std::string_view name) {
    for (const std::string_view marker : {"_STATUS_", "_ERROR_", "CUFFT_", "cudaError", "nccl"}) {
        if (contains(name, marker)) name = after(name, marker);
    }
    std::string text;
    for (size_t at = 0; at < name.size(); ++at) {
        if (at > 0 && name[at] <= 'Z' && name[at - 1] >= 'a') text += ' ';
        text += name[at] == '_' ? ' ' : name[at];
    }
    return lower(text);
}

Leads error_codes(const Situation& situation) {
    constexpr size_t kMostShown = 3;
    Leads leads;
    for (const auto& symptom : situation.symptoms) {
        if ((symptom.id != "error-code" && !symptom.values.contains("meaning")) || leads.size() == kMostShown) continue;
        const auto name = symptom.value("name");
        const auto meaning = symptom.value("meaning");
        leads.push_back({.values = {{"name", name}, {"meaning", meaning.empty() ? spelled_out(name) : meaning}},
                         .symptom = &symptom});
    }
    return leads;
}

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
    // CUDA itself takes up to a gigabyte and a half.
    constexpr double kOwnOverhead = 1.5;
    if (*tried > *total) return {{"shortage", "one-tensor"}};
    if (others > std::max({kOwnOverhead, *total / 4, *tried}))
        return {{"shortage", "other-programs"}, {"others", rounded(others)}};
    if (unused > std::max(*tried, *total / 10)) return {{"shortage", "pieces"}, {"in_pieces", rounded(unused)}};
    return {{"shortage", "program"}};
}

Leads differing_cuda_versions(const Situation& situation) {
    const Facts& facts = situation.facts;
    if (!facts.hearsay || facts.toolkits.empty() || facts.toolkits.front().version.value() == facts.driver.cuda.value())
        return {};
    return {Lead{{{"driver", facts.driver.cuda.value()}, {"toolkit", facts.toolkits.front().version.value()}}}};
}

Leads conflicts(const Situation& situation) {
    Leads leads;
    for (const auto& [text, machine] : situation.facts.conflicts)
        leads.push_back({{{"text", text}, {"machine", machine}}});
    return leads;
}

}  // namespace

std::vector<Detector> message_detectors() {
    return {{"error-codes", "name meaning", error_codes},
            {"memory-figures", "shortage others in_pieces", nullptr, memory_figures},
            {"differing-cuda-versions", "driver toolkit", differing_cuda_versions},
            {"conflicts", "text machine", conflicts}};
}

}  // namespace cuwhy::diagnose
