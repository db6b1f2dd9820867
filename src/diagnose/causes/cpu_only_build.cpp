#include "base/text.h"
#include "diagnose/build_findings.h"

namespace cuwhy::diagnose::causes {
namespace {

Findings detect(const Situation& situation) {
    const Package* torch = situation.torch;
    if (torch == nullptr || !torch->backend.is(Backend::cpu)) return {};
    Finding finding{.subject = "torch",
                    .summary = msg("this PyTorch is a CPU-only build, with no CUDA in it"),
                    .evidence = all_gpus_evidence(situation)};
    append(finding.evidence,
           {package_evidence(*torch), {{}, verbatim("cuda = None"), within(*torch, torch->backend.source())}});
    append(finding.evidence, driver_evidence(situation));
    append(finding.evidence, python_evidence(situation.facts));
    finding.explanation = {
        msg("torch.cuda.is_available() says False, and .cuda() fails with \"Torch not compiled with CUDA enabled\"."),
        situation.facts.system.os.is(Os::windows) ? msg("On Windows, a plain \"pip install torch\" gives this build.")
                                                  : Message{},
        toolkit_is_harmless(situation)};
    return {finding};
}

}  // namespace

Cause cpu_only_build() {
    return {
        .id = "cpu-only-build",
        .stage = Stage::code,
        .explained_by = {"no-gpu", "platform-unsupported"},
        .title = msg("the installed build has no CUDA at all"),
        .meaning = msg("Each release of PyTorch comes in several variants, and one has no GPU code. PyPI gives it on "
                       "Windows. Installing a driver or a toolkit does not change it."),
        .signs = msg("torch.cuda.is_available() is False, the version ends in +cpu, and .cuda() says \"Torch not "
                     "compiled with CUDA enabled\"."),
        .cure = msg("Install the CUDA variant, with its tag in the command (torch==2.9.0+cu126). Without the tag, pip "
                    "says \"already satisfied\" and changes nothing."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes
