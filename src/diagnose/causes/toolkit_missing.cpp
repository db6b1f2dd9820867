#include "base/text.h"
#include "diagnose/commands.h"
#include "diagnose/evidence.h"
#include "diagnose/toolkit_advice.h"

namespace cuwhy::diagnose::causes::toolkit_missing {
namespace {

/// These releases compile kernels as they run, and have neither tool inside them.
bool lacks_xla_tools(const Situation& situation) {
    const Version version = situation.framework->version.value_or();
    const bool needs_them =
        (situation.views(Framework::tensorflow) && version >= Version{2, 11} && version < Version{2, 18}) ||
        (situation.views(Framework::jax) && version < Version{0, 5});
    const auto* flags = situation.facts.variable("XLA_FLAGS");
    return needs_them && situation.plan != nullptr && situation.failed_loads.empty() &&
           !situation.framework->has_xla_tools && (flags == nullptr || !contains(*flags, "cuda_data_dir")) &&
           std::ranges::all_of(situation.facts.toolkits,
                               [](const Toolkit& one) { return one.has_libdevice.is(false); });
}

Findings for_xla(const Situation& situation) {
    const Package& framework = *situation.framework;
    Finding finding{
        .severity = Severity::warning,
        .certainty = Certainty::likely,
        .subject = framework.name,
        .summary = msg("{framework} compiles kernels as it runs, and there is no ptxas or libdevice here",
                       {framework_name(situation)}),
        .evidence = {package_evidence(framework)},
        .explanation = {msg("Compiled functions, and Keras's optimisers, fail with \"libdevice not found\".")},
        .fix = get_toolkit(situation, situation.build.cuda)};
    if (!framework.with_libraries.empty())
        finding.fix = Fix{.summary = msg("install the packages that have them"),
                          .commands = {pip(situation, {"install", framework.with_libraries})}};
    return {finding};
}

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    if (!facts.build_tools)
        return situation.framework != nullptr && lacks_xla_tools(situation) ? for_xla(situation) : Findings{};
    const Toolkit* toolkit = facts.compiling_toolkit();
    if ((toolkit != nullptr && !toolkit->has_nvcc.is(false)) ||
        (situation.torch == nullptr && facts.package("torch") != nullptr))
        return {};
    Finding finding{
        .summary = msg("there is no nvcc to compile with"),
        .explanation = {msg("The driver and a framework's wheels have no compiler, whatever CUDA version they show.")},
        .stands_alone = true};
    for (const std::string name : {"CUDA_HOME", "CUDA_PATH"}) {
        if (facts.variable(name) != nullptr)
            finding.evidence.push_back(
                {msg("Variable"),
                 msg("{setting}, which has no bin/nvcc", {{"setting", name + "=" + *facts.variable(name)}}), ""});
    }
    if (finding.evidence.empty())
        finding.evidence = {{msg("Toolkit"), msg("none is in CUDA_HOME, on PATH or in /usr/local/cuda"), ""}};
    const auto other = std::ranges::find_if(facts.toolkits, [](const Toolkit& one) { return one.has_nvcc.is(true); });
    finding.fix =
        get_toolkit(situation, situation.build.cuda || other == facts.toolkits.end() ? situation.build.cuda
                                                                                     : other->version.value());
    return {finding};
}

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
    // XLA splits its flags at spaces, unless they are quoted.
    const auto home =
        situation.facts.system.os.is(Os::windows)
            ? "'C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v" + toolkit.value_or(Version{11, 2}).text() + "'"
            : "/usr/local/cuda" + (toolkit ? "-" + toolkit->text() : "");
    finding.fix = Fix{.summary = msg("point XLA at a toolkit: the folder that has nvvm/libdevice and bin/ptxas"),
                      .commands = {{Command::Kind::set, {"XLA_FLAGS", "--xla_gpu_cuda_data_dir=" + home}}},
                      .remarks = {msg("Change the folder to yours. Without a toolkit, \"jax[cuda12]\" and "
                                      "\"tensorflow[and-cuda]\" bring these parts with them.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "toolkit-missing",
        .stage = Stage::compiling,
        .explained_by = {"platform-unsupported", "no-gpu", "host-compiler-unsupported", "toolkit-too-old-for-gpu"},
        .shown_by = {{"no-toolkit", 85}, {"no-xla-tools", 80}},
        .is_per_framework = true,
        .title = msg("a toolkit is needed, and is not found"),
        .meaning = msg("Compiling CUDA code needs nvcc, ptxas or libdevice from the CUDA Toolkit. Running a ready-made "
                       "PyTorch does not."),
        .signs =
            msg("\"CUDA_HOME environment variable is not set\", \"nvcc was not found\", or \"libdevice not found\"."),
        .cure = msg(
            "Install the toolkit of the framework's CUDA version and set CUDA_HOME, or install a ready-made wheel."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::toolkit_missing
