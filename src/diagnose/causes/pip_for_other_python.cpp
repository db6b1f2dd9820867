#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::pip_for_other_python {
namespace {

Findings detect(const Situation& situation) {
    for (const auto& other : situation.facts.other_pythons) {
        if (other.pip.empty()) continue;
        return {{.severity = Severity::note,
                 .summary = msg("\"pip\" in this shell installs into another Python, {python}",
                                {{"python", other.executable}}),
                 .explanation = {msg("A plain \"pip install\" will not change the environment that was checked.")}}};
    }
    return {};
}

}  // namespace

Cause cause() {
    return {
        .id = "pip-for-other-python",
        .explained_by = {"gpu-newer-than-build", "gpu-older-than-build", "cpu-only-build", "wrong-vendor-build",
                         "driver-too-old", "package-cuda-mismatch"},
        .title = msg("pip belongs to another Python"),
        .meaning = msg(
            "\"pip\" and \"python\" are found on PATH separately, and here they belong to different installations."),
        .signs = msg("An install succeeds, and the program behaves as before."),
        .cure = msg("Use \"python -m pip\", or \"uv pip\" in an environment made by uv. cuwhy's commands always name "
                    "the interpreter."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::pip_for_other_python
