#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/symptoms.h"

namespace cuwhy::diagnose::causes::cuda_error_code {
namespace {

/// For a name that the catalog has no text for: CUDNN_STATUS_BAD_PARAM says "bad param".
std::string spelled_out(const std::string& name) {
    std::string_view rest = name;
    for (const std::string_view marker : {"_STATUS_", "_ERROR_", "CUFFT_", "cudaError", "nccl"}) {
        if (contains(rest, marker)) rest = after(rest, marker);
    }
    std::string text;
    for (size_t at = 0; at < rest.size(); ++at) {
        if (at > 0 && rest[at] <= 'Z' && rest[at - 1] >= 'a') text += ' ';
        text += rest[at] == '_' ? ' ' : rest[at];
    }
    return lower(text);
}

Findings detect(const Situation& situation) {
    constexpr size_t kMostShown = 3;
    Findings findings;
    for (const auto& symptom : situation.symptoms) {
        const auto name = symptom.value("name");
        const bool is_code = symptom.id == "error-code" || symptom.values.contains("meaning");
        if (!is_code || findings.size() == kMostShown) continue;
        const auto meaning = symptom.value("meaning").empty() ? spelled_out(name) : symptom.value("meaning");
        findings.push_back(
            {.severity = Severity::note,
             .summary = msg("{name} means: {meaning}", {{"name", name}, {"meaning", meaning}}),
             .evidence = {symptom_evidence(symptom)},
             .explanation = {msg("That alone does not show the cause. The first error in the output usually says more, "
                                 "and \"cuwhy run --sync\" makes the traceback true.")},
             .symptom = symptom.id,
             .line = symptom.line});
    }
    return findings;
}

}  // namespace

Cause cause() {
    return {
        .id = "cuda-error-code",
        .title = msg("an error code, whose cause the text does not show"),
        .meaning = msg("cuwhy knows what every error of CUDA, cuBLAS, cuDNN and NVML means. Many of them have too many "
                       "causes to name one."),
        .signs = msg("A name such as CUDNN_STATUS_BAD_PARAM, or a number."),
        .cure = msg("Look for an earlier error in the output. Run \"cuwhy\" to check the set-up, and \"cuwhy run "
                    "--sync\" to find the true line."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::cuda_error_code
