#include "base/text.h"
#include "diagnose/build_findings.h"
#include "diagnose/context.h"
#include "diagnose/install_requests.h"

namespace cuwhy::diagnose::causes::platform_unsupported {
namespace {

Fix use_apples_gpu() {
    return {.summary = msg("use Apple's own GPU, or the CPU"),
            .remarks = {msg("Write device=\"mps\" or device=\"cpu\" where the program says \"cuda\". The "
                            "ordinary PyTorch from PyPI has both.")}};
}

bool is_late_tensorflow(const Package* tensorflow) {
    return tensorflow != nullptr &&
           (tensorflow->name == "tensorflow-intel" || tensorflow->version.value_or() >= Version{2, 11});
}

void blame_tensorflow(const Package& tensorflow, Finding& finding) {
    finding.summary = msg("TensorFlow after 2.10 has no GPU support on native Windows");
    finding.evidence.push_back(package_evidence(tensorflow));
    finding.fix = Fix{.summary = msg("run it under WSL2, and there install \"tensorflow[and-cuda]\""),
                      .commands = {Command::of({"wsl", "--install"})},
                      .remarks = {msg("To stay on Windows, install \"tensorflow<2.11\" and \"numpy<2\" under Python "
                                      "3.10, with conda-forge's cudatoolkit=11.2 and cudnn=8.1.0.")}};
}

void blame_linux_only(const std::string& package, Finding& finding) {
    finding.summary = msg("{package} has no CUDA build for native Windows", {{"package", package}});
    finding.fix = Fix{.summary = msg("run it under WSL2, and install it there as on Linux"),
                      .commands = {Command::of({"wsl", "--install"})}};
    if (package == "triton") finding.fix->remarks = {msg("There is also a port by others, triton-windows.")};
}

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    Finding finding{.evidence = {{msg("System"), verbatim(facts.system.os.is(Os::macos) ? "macOS" : "Windows"),
                                  facts.system.os.source()}}};
    const Package* tensorflow = package_like(situation, "tensorflow");
    // A text must show that CUDA is wanted: most people on these systems are content without it.
    const bool wants_cuda = nvidia_is_mentioned(situation) || !facts.toolkits.empty();
    const bool has_only_jax =
        situation.views(Framework::jax) && situation.framework->backend.is(Backend::cpu) && !facts.hearsay;
    if (facts.system.os.is(Os::macos) && !facts.hearsay) {
        finding.summary = msg("there is no CUDA for macOS");
        finding.fix = use_apples_gpu();
    } else if (facts.system.os.is(Os::windows) && wants_cuda && is_late_tensorflow(tensorflow) &&
               situation.torch == nullptr) {
        blame_tensorflow(*tensorflow, finding);
    } else if (facts.system.os.is(Os::windows) &&
               (situation.saw("wants-jax-cuda") != nullptr || (wants_cuda && has_only_jax))) {
        blame_linux_only("jax", finding);
    }
    return finding.fix ? Findings{finding} : Findings{};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const Os os = situation.facts.system.os.value_or(Os::gnu_linux);
    const Package* tensorflow = package_like(situation, "tensorflow");
    const bool is_install = symptom.id == "no-such-version" || symptom.id == "no-wheel-for-python";
    const auto install = is_install ? FailedInstall::of(situation, symptom) : std::nullopt;
    if (is_install && !install) return;
    const auto package = install ? install->package : symptom.value("printed_by");
    const bool is_for_cuda = !install || install->asks_for_variant() || package.starts_with("nvidia-") ||
                             package.ends_with("-gpu") || contains(package, "cuda") || package == "triton";

    if (os == Os::macos && is_for_cuda) {
        finding.odds = 88;
        finding.summary = msg("there is no CUDA for macOS");
        finding.fix = use_apples_gpu();
    } else if (os == Os::windows && is_late_tensorflow(tensorflow) &&
               ((!install && package == "tensorflow") || package.starts_with("nvidia-"))) {
        finding.odds = 92;
        blame_tensorflow(*tensorflow, finding);
    } else if (os == Os::windows &&
               (package.starts_with("jax") || package == "triton" || package.starts_with("nvidia-nccl"))) {
        finding.odds = 88;
        blame_linux_only(package, finding);
    }
}

}  // namespace

Cause cause() {
    return {
        .id = "platform-unsupported",
        .stage = Stage::platform,
        .shown_by = {{"gpu-not-seen", 0},
                     {"cpu-build", 0},
                     {"other-cpu-build", 0},
                     {"no-such-version", 0},
                     {"no-wheel-for-python", 0},
                     {"bitsandbytes-cpu", 0},
                     {"no-toolkit", 0},
                     {"missing-library", 0}},
        .needs_no_symptom = true,
        .title = msg("no CUDA build exists for this system"),
        .meaning =
            msg("CUDA builds exist for Linux and Windows on x86-64, and for Linux on Arm. There are none for macOS."),
        .signs = msg("\"Torch not compiled with CUDA enabled\" on a Mac, or pip finds no build with a +cu tag."),
        .cure = msg("On a Mac, use the device \"mps\" or the CPU. Otherwise use a Linux or Windows machine with an "
                    "NVIDIA GPU."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::platform_unsupported
