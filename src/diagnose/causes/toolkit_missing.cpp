#include "diagnose/context.h"
#include "diagnose/toolkit_advice.h"

namespace cuwhy::diagnose::causes {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    // People look for nvcc in vain, and then paste that beside the real error.
    if (symptom.value("printed_by") == "shell") finding.odds = 58;
    finding.summary = msg("this needs the CUDA Toolkit to compile something, and does not find it");
    finding.explanation = {msg("The driver and PyTorch's wheels have no compiler, whatever CUDA version they show.")};
    finding.fix = get_toolkit(situation, situation.build.cuda ? situation.build.cuda : toolkit_in_use(situation));
    finding.fix->remarks.push_back(msg("A ready-made wheel of the package, if there is one, needs no toolkit."));
    if (symptom.id != "no-xla-tools") return;

    finding.summary = msg("the program compiles kernels as it runs, and does not find ptxas or libdevice");
    finding.explanation = {msg("Those two are parts of the CUDA Toolkit.")};
    const auto toolkit = toolkit_in_use(situation);
    const auto home = "/usr/local/cuda" + (toolkit ? "-" + toolkit->text() : "");
    finding.fix = Fix{.summary = msg("point XLA at a toolkit: the folder that has nvvm/libdevice and bin/ptxas"),
                      .commands = {{Command::Kind::set, {"XLA_FLAGS", "--xla_gpu_cuda_data_dir=" + home}}},
                      .remarks = {msg("Change the folder to yours. Without a toolkit, \"jax[cuda12]\" and "
                                      "\"tensorflow[and-cuda]\" bring these parts with them.")}};
}

}  // namespace

Cause toolkit_missing() {
    return {
        .id = "toolkit-missing",
        .stage = Stage::compiling,
        .explained_by = {"platform-unsupported", "no-gpu", "host-compiler-unsupported", "toolkit-too-old-for-gpu"},
        .shown_by = {{"no-toolkit", 85}, {"no-xla-tools", 80}},
        .title = msg("a toolkit is needed, and is not found"),
        .meaning = msg("Compiling CUDA code needs nvcc, ptxas or libdevice from the CUDA Toolkit. Running a ready-made "
                       "PyTorch does not."),
        .signs =
            msg("\"CUDA_HOME environment variable is not set\", \"nvcc was not found\", or \"libdevice not found\"."),
        .cure = msg(
            "Install the toolkit of the framework's CUDA version and set CUDA_HOME, or install a ready-made wheel."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
