#include "diagnose/context.h"

namespace cuwhy::diagnose::causes::cuda_versions_differ {
namespace {

Findings detect(const Situation& situation) {
    const auto& toolkits = situation.facts.toolkits;
    if (!situation.facts.hearsay || toolkits.empty() || !situation.facts.driver.cuda ||
        toolkits.front().version.value() == situation.facts.driver.cuda.value())
        return {};
    return {{.severity = Severity::note,
             .summary =
                 msg("nvidia-smi says CUDA {driver} and nvcc says {toolkit}, and that is normal",
                     {{"driver", situation.facts.driver.cuda->text()}, {"toolkit", toolkits.front().version->text()}}),
             .explanation = {msg("The first is the newest CUDA that the driver knows. The second is the toolkit, which "
                                 "matters only for compiling.")}}};
}

}  // namespace

Cause cause() {
    return {
        .id = "cuda-versions-differ",
        .needs_no_symptom = true,
        .title = msg("nvidia-smi and nvcc show different versions"),
        .meaning = msg("nvidia-smi shows the newest CUDA that the driver knows. nvcc shows the toolkit, which "
                       "compiles. A PyTorch wheel brings a third CUDA of its own, and needs no toolkit."),
        .signs = msg("Two or three different numbers that are all called \"CUDA version\"."),
        .cure = msg("Nothing: they need not be the same."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::cuda_versions_differ
