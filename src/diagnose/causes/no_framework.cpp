#include <algorithm>

#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::no_framework {
namespace {

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    const bool found_elsewhere = std::ranges::any_of(
        facts.other_pythons, [](const OtherPython& other) { return static_cast<bool>(other.torch); });
    if (situation.framework != nullptr || found_elsewhere) return {};
    if (facts.python.is_absent()) {
        return {{.severity = Severity::note,
                 .summary = msg("no Python was found on PATH"),
                 .explanation = {msg("Name yours with --python or --env.")}}};
    }
    if (!facts.packages || !facts.python) return {};
    return {{.severity = Severity::note,
             .summary = msg("no PyTorch, TensorFlow, JAX, CuPy or ONNX Runtime is installed for {python}",
                            {{"python", facts.python->executable}}),
             .explanation = {msg("If you use another environment, activate it or name it with --env. \"cuwhy pick "
                                 "torch\" gives the command that installs the right build.")}}};
}

}  // namespace

Cause cause() {
    return {
        .id = "no-framework",
        .title = msg("there is no Python or no framework here"),
        .meaning = msg("cuwhy examines one Python: the one that \"python\" starts in this shell. It has no framework, "
                       "so only the GPU and the driver were checked."),
        .signs = msg("\"ModuleNotFoundError: No module named 'torch'\"."),
        .cure = msg("Activate the right environment, or name it with --env or --python. To install PyTorch, ask "
                    "\"cuwhy pick torch\"."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::no_framework
