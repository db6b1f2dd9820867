#include "base/text.h"
#include "diagnose/build_findings.h"
#include "diagnose/commands.h"
#include "diagnose/context.h"

namespace cuwhy::diagnose::causes::cpu_only_build {
namespace {

Finding other_framework(const Situation& situation) {
    const Package& package = *situation.framework;
    const std::vector<Argument> names{
        framework_name(situation), {"package", package.name}, {"other", package.overwritten_by}};
    Finding finding{.subject = package.name,
                    .summary = msg("this {framework} is a CPU-only build, with no CUDA in it", names)};
    if (situation.views(Framework::jax)) finding.summary = msg("this JAX has no CUDA plugin, and so runs on the CPU");
    if (!package.overwritten_by.empty()) {
        finding.summary = msg("the CPU-only package {other} has overwritten {package}", names);
    } else if (is_beside_a_cuda_build(situation) || situation.facts.gpus.is_absent()) {
        finding.severity = Severity::note;
        return finding;
    }
    finding.evidence = all_gpus_evidence(situation);
    append(finding.evidence,
           {package_evidence(package), {{}, msg("has no CUDA"), within(package, package.backend.source())}});
    append(finding.evidence, python_evidence(situation.facts));
    finding.explanation = {how_fallback_shows(situation)};
    return finding;
}

Findings detect(const Situation& situation) {
    const Package* torch = situation.torch;
    if (torch == nullptr && situation.framework != nullptr && situation.framework->backend.is(Backend::cpu))
        return {other_framework(situation)};
    if (torch == nullptr || !torch->backend.is(Backend::cpu)) return {};
    // In a text, a CPU build may be all that its writer wants.
    const bool any_failure = std::ranges::any_of(situation.symptoms, &Symptom::is_failure);
    if (situation.facts.hearsay && !any_failure && !nvidia_is_mentioned(situation)) return {};
    Finding finding{.subject = "torch", .summary = msg("this PyTorch is a CPU-only build, with no CUDA in it")};
    // JAX's own manual advises this, for loading data.
    if (is_beside_a_cuda_build(situation) && !any_failure) {
        finding.severity = Severity::note;
        return {finding};
    }
    finding.evidence = all_gpus_evidence(situation);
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

std::optional<Fix> cuda_build_of(const Situation& situation, const std::string& name) {
    const Gpu* gpu = known_gpu(situation);
    if (name == "jax") {
        const bool before_turing = gpu != nullptr && *gpu->capability < Capability{75};
        Fix fix{.summary = msg("install JAX with its CUDA plugin"),
                .commands = {pip(situation, {"install", "--upgrade", "jax[cuda12]"})}};
        if (before_turing) fix.commands.front().words.emplace_back("nvidia-cudnn-cu12==9.10.2.21");
        return fix;
    }
    if (name == "tensorflow") {
        return Fix{.summary = msg("install TensorFlow with CUDA"),
                   .commands = {pip(situation, {"install", "tensorflow[and-cuda]"})},
                   .remarks = {msg("Remove tensorflow-cpu first, if you have it. Up to release 2.0, the package with "
                                   "CUDA is tensorflow-gpu.")}};
    }
    if (name == "onnxruntime") {
        return Fix{.summary = msg("replace onnxruntime by onnxruntime-gpu"),
                   .commands = {pip(situation, {"uninstall", "onnxruntime", "onnxruntime-gpu"}),
                                pip(situation, {"install", "onnxruntime-gpu[cuda,cudnn]"})},
                   .remarks = {msg("The two share one folder, so both must go first.")}};
    }
    if (name == "llama.cpp") {
        return Fix{
            .summary = msg("build it with CUDA"),
            .remarks = {msg("Give CMake -DGGML_CUDA=ON. For llama-cpp-python, set CMAKE_ARGS=\"-DGGML_CUDA=on\", and "
                            "install it again with --force-reinstall --no-cache-dir.")}};
    }
    return Fix{
        .summary = msg("install the package's CUDA build, or compile it again where nvcc and the GPU can be seen"),
        .remarks = {msg("Many PyTorch extensions build without CUDA when they see no GPU, as during \"docker build\". "
                        "FORCE_CUDA=1 prevents that.")}};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const bool is_torch = symptom.id == "cpu-build" || symptom.id == "needs-cuda-torch" ||
                          (symptom.id == "gpu-not-seen" && symptom.value("printed_by") == "pytorch");
    if (is_torch) {
        // Where the build is known, the rule above has spoken.
        const bool has_cuda =
            situation.torch != nullptr && situation.torch->backend && !situation.torch->backend.is(Backend::cpu);
        if (has_cuda) finding.odds = symptom.id == "cpu-build" ? 70 : 0;
        if (!has_cuda && symptom.id == "gpu-not-seen" && situation.facts.system.os.is(Os::windows)) finding.odds = 55;
        finding.subject = "torch";
        finding.summary = msg("this PyTorch is a CPU-only build, with no CUDA in it");
        finding.explanation = {toolkit_is_harmless(situation)};
        show_machine(situation, finding);
        return;
    }
    auto name = lower(symptom.value("package").empty() ? symptom.value("printed_by") : symptom.value("package"));
    if (symptom.id == "gpu-not-seen" && name != "jax" && name != "tensorflow") finding.odds = 0;
    if (name == "various") name = symptom.extension;
    finding.summary = name.empty() ? msg("this package was built without CUDA")
                                   : msg("this {package} is a CPU-only build, with no CUDA in it", {{"package", name}});
    finding.fix = cuda_build_of(situation, name);
}

}  // namespace

Cause cause() {
    return {
        .id = "cpu-only-build",
        .stage = Stage::code,
        .explained_by = {"no-gpu", "platform-unsupported"},
        .shown_by = {{"cpu-build", 96},
                     {"other-cpu-build", 88},
                     {"needs-cuda-torch", 65},
                     {"gpu-not-seen", 40},
                     {"bitsandbytes-cpu", 45},
                     {"abi-mismatch", 0},
                     {"companion-broken", 0}},
        .needs_no_symptom = true,
        .is_per_framework = true,
        .lies_at = Span{Layer::framework, Layer::framework},
        .title = msg("the installed build has no CUDA at all"),
        .meaning = msg("Each release of PyTorch comes in several variants, and one has no GPU code. PyPI gives it on "
                       "Windows. Installing a driver or a toolkit does not change it."),
        .signs = msg("torch.cuda.is_available() is False, the version ends in +cpu, and .cuda() says \"Torch not "
                     "compiled with CUDA enabled\"."),
        .cure = msg("Install the CUDA variant, with its tag in the command (torch==2.9.0+cu126). Without the tag, pip "
                    "says \"already satisfied\" and changes nothing."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::cpu_only_build
