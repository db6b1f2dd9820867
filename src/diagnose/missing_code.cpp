#include "diagnose/missing_code.h"

#include "base/text.h"
#include "diagnose/build_findings.h"
#include "diagnose/commands.h"
#include "diagnose/context.h"

namespace cuwhy::diagnose {
namespace {

using catalog::Obstacle;

/// In a hundred.
struct Shares {
    int newer = 0;
    int older = 0;
    int part = 0;
};

/// Where the builds that the text could mean, and that lack the GPU, agree.
std::optional<Shares> by_catalog(const Situation& situation, Capability gpu) {
    const Package* torch = situation.torch;
    if (torch == nullptr || (!torch->version && !torch->cuda)) return std::nullopt;
    std::vector<Obstacle> sides;
    int candidates = 0;
    for (const auto& row : situation.catalog.builds_of("torch")) {
        if (!row.cuda || row.platform != situation.platform() ||
            (torch->version && !row.version.starts_with(*torch->version)))
            continue;
        if (torch->cuda && *torch->cuda != *row.cuda) continue;
        ++candidates;
        const auto verdict =
            catalog::compatibility(situation.catalog, {.targets = row.targets, .cuda = row.cuda}, gpu, {});
        if (!verdict.problems.empty()) add_once(sides, verdict.problems.front().obstacle);
    }
    if (candidates == 0) return std::nullopt;
    if (sides.empty()) return Shares{15, 15, 70};
    return includes(sides, Obstacle::gpu_older) ? Shares{0, 85, 15} : Shares{85, 0, 15};
}

/// Builds lose GPUs at the old end, and lack them at the new end for a while.
Shares by_age(Capability gpu) {
    if (gpu < Capability{75}) return {0, 80, 20};
    if (gpu >= Capability{100}) return {80, 0, 20};
    return gpu == Capability{75} ? Shares{15, 25, 55} : Shares{65, 0, 35};
}

/// Where the framework's own list is known, its rule has spoken: what is left is another part.
Shares by_own_list(const Situation& situation, const std::string& symptom) {
    const auto lacking = std::ranges::find_if(situation.gpus, &JudgedGpu::lacks_code);
    if (lacking != situation.gpus.end()) {
        const auto side = cause_of(lacking->verdict.problems.front().obstacle);
        return {side == "gpu-newer-than-build" ? 100 : 0, side == "gpu-older-than-build" ? 100 : 0, 0};
    }
    const auto has_only_ptx = [](const JudgedGpu& judged) { return judged.verdict.fit == catalog::Fit::through_ptx; };
    if (std::ranges::any_of(situation.gpus, has_only_ptx)) return {92, 0, 0};
    return {0, 0, symptom == "gpu-unsupported" ? 0 : 85};
}

Shares shares_of(const Situation& situation, const Symptom& symptom) {
    const Gpu* known = known_gpu(situation);
    const auto gpu = known == nullptr ? std::nullopt : known->capability.value();
    const auto& id = symptom.id;
    if (id == "gpu-too-old") return {0, 100, 0};
    if (id == "build-predates-gpu") return {100, 0, 0};
    if (id == "extension-lacks-gpu" || id == "cudnn-lacks-gpu") return {0, 0, 100};
    if (id == "capability-range") {
        const auto least = Capability::parse(symptom.value("least"));
        const auto most = Capability::parse(symptom.value("most")).value_or(Capability{});
        if (!gpu) return {45, 55, 0};
        return {gpu->generation() > most.generation() ? 100 : 0, gpu < least ? 100 : 0, 0};
    }
    if (gpu && !situation.build.targets.empty()) return by_own_list(situation, id);
    if (id == "gpu-unsupported" && gpu) return *gpu < Capability{75} ? Shares{0, 92, 0} : Shares{92, 0, 0};
    if (!symptom.extension.empty()) return {0, 0, 85};
    if (!gpu) return id == "arch-mismatch" ? Shares{10, 65, 25} : Shares{35, 25, 40};
    return by_catalog(situation, *gpu).value_or(by_age(*gpu));
}

/// Such a build may start, through PTX or older cubins, and then fail inside cuBLAS or cuDNN.
bool libraries_predate_gpu(const Situation& situation) {
    const Gpu* gpu = known_gpu(situation);
    const auto* architecture = gpu == nullptr ? nullptr : situation.catalog.architecture(*gpu->capability);
    if (architecture == nullptr || !architecture->first_toolkit) return false;
    const Version needed = architecture->first_toolkit->first(1);
    if (situation.torch != nullptr) return situation.build.cuda && *situation.build.cuda < needed;
    // Releases before 2.4 are for CUDA 10 or older, unless someone has rebuilt them for a newer toolkit.
    const Package* tensorflow = package_like(situation, "tensorflow");
    const auto is_new_enough = [&](const Toolkit& toolkit) { return toolkit.version.value_or() >= needed; };
    return tensorflow != nullptr && tensorflow->version && *tensorflow->version < Version{2, 4} &&
           needed >= Version{11} && std::ranges::none_of(situation.facts.toolkits, is_new_enough);
}

Fix fix_for_another_program(const Situation& situation, const Symptom& symptom, const Message& program) {
    const Gpu* gpu = known_gpu(situation);
    if (symptom.value("printed_by") == "ngc")
        return {.summary = symptom.id == "gpu-too-old" ? msg("use an older release of the container image")
                                                       : msg("use a newer release of the container image")};
    if (symptom.extension == "triton")
        return {.summary = msg("run without torch.compile"),
                .commands = {{Command::Kind::set, {"TORCHDYNAMO_DISABLE", "1"}}}};
    if (symptom.id == "cudnn-lacks-gpu") {
        return {.summary = msg("go back to cuDNN 9.10, the last for Maxwell, Pascal and Volta, with a CUDA 12 build"),
                .commands = {pip(situation, {"install", "nvidia-cudnn-cu12==9.10.2.21"})}};
    }
    if (situation.torch == nullptr && libraries_predate_gpu(situation)) {
        return {.summary = msg("move to a recent TensorFlow: those before 2.4 are for CUDA 10 or older"),
                .remarks = {msg("Code for TensorFlow 1 often runs there with \"import tensorflow.compat.v1 as tf\" and "
                                "tf.disable_v2_behavior().")}};
    }
    if (gpu == nullptr) {
        return {.summary = msg("install a build of {program} that is made for your GPU, or compile it on this machine",
                               {{"program", program}}),
                .commands = {Command::of({"nvidia-smi", "--query-gpu=name,compute_cap", "--format=csv"})},
                .remarks = {msg("That shows the GPU. \"cuwhy scan PATH\" shows which GPUs a library has code for.")}};
    }
    if (symptom.extension.starts_with("flash") && *gpu->capability < Capability{80}) {
        return {.summary = msg("run without FlashAttention, which needs sm_80 or newer"),
                .remarks = {msg("In Transformers, pass attn_implementation=\"sdpa\".")}};
    }
    const std::vector<Argument> names{{"program", program},
                                      {"architecture", gpu->capability->sm()},
                                      {"capability", gpu->capability->text()},
                                      {"number", gpu->capability->number}};
    Fix fix{.summary = msg("install a build of {program} that has {architecture}, or compile it for that", names),
            .remarks = {msg("To compile, set TORCH_CUDA_ARCH_LIST={capability} for a PyTorch extension, or "
                            "-DCMAKE_CUDA_ARCHITECTURES={number} for CMake.",
                            names)}};
    const auto* architecture = situation.catalog.architecture(*gpu->capability);
    if (architecture != nullptr && architecture->last_toolkit) {
        fix.remarks.push_back(
            msg("It must be built with CUDA {last} or older. Some packages cannot run on this GPU at all: then use an "
                "option that avoids them.",
                {{"last", architecture->last_toolkit->text()}}));
    } else if (architecture != nullptr && architecture->first_toolkit) {
        fix.remarks.push_back(
            msg("It must be built with CUDA {first} or newer.", {{"first", architecture->first_toolkit->text()}}));
    }
    return fix;
}

}  // namespace

std::vector<Sign> signs_of_missing_code() {
    return {{"no-kernel-image", 100},   {"gpu-unsupported", 100},
            {"gpu-too-old", 94},        {"capability-range", 94},
            {"build-predates-gpu", 90}, {"extension-lacks-gpu", 90},
            {"cudnn-lacks-gpu", 90},    {"arch-mismatch", 95},
            {"invalid-ptx", 78},        {"invalid-device-function", 85},
            {"invalid-image", 45},      {"library-call-failed", 30},
            {"handle-failed", 0}};
}

void interpret_missing_code(Obstacle side, const Situation& situation, const Symptom& symptom, Finding& finding) {
    const Shares shares = shares_of(situation, symptom);
    const int older_or_part = side == Obstacle::gpu_older ? shares.older : shares.part;
    finding.odds = finding.odds * (side == Obstacle::gpu_newer ? shares.newer : older_or_part) / 100;
    const bool library_failed = symptom.id == "handle-failed" || symptom.id == "library-call-failed";
    if (library_failed && side == Obstacle::gpu_newer && libraries_predate_gpu(situation)) finding.odds = 80;
    show_machine(situation, finding);
    if (situation.torch != nullptr && situation.torch->version)
        finding.evidence.push_back(package_evidence(*situation.torch));

    const bool torch_fits =
        side == Obstacle::gap && !situation.build.targets.empty() && known_gpu(situation) != nullptr;
    const bool is_torch = is_about_torch(situation, symptom) && symptom.value("printed_by") != "ngc" &&
                          symptom.id != "cudnn-lacks-gpu" && !torch_fits;
    auto program = is_torch ? verbatim("PyTorch") : msg("this program");
    if (torch_fits) program = msg("the failing extension");
    if (symptom.id == "cudnn-lacks-gpu") program = verbatim("cuDNN");
    if (!symptom.extension.empty() && !is_torch) program = verbatim(symptom.extension);

    const std::vector<Argument> names{{"gpu", the_gpu(situation)}, {"program", program}};
    finding.summary = msg("{program} has no code for your {gpu}", names);
    if (side == Obstacle::gpu_newer)
        finding.summary = msg("your {gpu} is newer than every GPU that {program} was built for", names);
    if (side == Obstacle::gpu_older)
        finding.summary = msg("your {gpu} is older than every GPU that {program} was built for", names);
    finding.explanation = {msg("A build has code for a list of GPUs, and yours is not on it. The driver is fine.")};
    if (is_torch) {
        finding.subject = "torch";
        finding.explanation.push_back(toolkit_is_harmless(situation));
    } else {
        finding.fix = fix_for_another_program(situation, symptom, program);
    }
}

}  // namespace cuwhy::diagnose
