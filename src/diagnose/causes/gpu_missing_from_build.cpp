#include "base/text.h"
#include "diagnose/build_findings.h"
#include "diagnose/building.h"
#include "diagnose/libraries.h"
#include "diagnose/missing_code.h"

namespace cuwhy::diagnose::causes::gpu_missing_from_build {
namespace {

using catalog::Obstacle;

Finding cudnn_finding(const Situation& situation, const JudgedGpu& judged) {
    const auto cudnn = situation.build.cudnn.value_or(Version{}).text();
    const std::vector<Argument> names{{"gpu", gpu_name(judged.gpu)}, {"cudnn", cudnn}, framework_name(situation)};
    auto finding = build_finding(situation, judged, Obstacle::cudnn_floor,
                                 msg("cuDNN {cudnn}, which this {framework} uses, has no code for your {gpu}", names));
    if (finding.severity == Severity::note) {
        return {.severity = Severity::note,
                .certainty = Certainty::possible,
                .subject = "cudnn",
                .summary = msg("cuDNN {cudnn} appears to work on your {gpu}, but that is unconfirmed", names)};
    }
    const Package& framework = *situation.framework;
    finding.subject = "cudnn";
    finding.evidence.push_back(
        {msg("cuDNN"), verbatim(cudnn), framework.cudnn ? within(framework, framework.cudnn.source()) : "builds.tsv"});
    finding.explanation = {
        msg("Convolutions, batch normalisation and RNNs fail, often with CUDNN_STATUS_EXECUTION_FAILED. Other "
            "operations work.")};
    return finding;
}

Fix rebuild(const UnservedGpu& unserved) {
    const std::vector<Argument> names{{"package", unserved.package->name},
                                      {"architecture", unserved.judged->gpu.capability->sm()}};
    Fix fix{.summary = msg(
                "install a build of {package} that has {architecture}, or compile it again with this setting", names),
            .commands = {{Command::Kind::set, {"TORCH_CUDA_ARCH_LIST", unserved.judged->gpu.capability->text()}}}};
    if (unserved.problem.obstacle == Obstacle::gpu_older) {
        fix.remarks.push_back(
            msg("First look in the manual of {package}: some packages cannot run on older GPUs at all.", names));
    }
    fix.remarks.push_back(msg("Programs that do not use {package} are not affected.", names));
    return fix;
}

Finding library_finding(const Situation& situation, const UnservedGpu& unserved) {
    const Package& package = *unserved.package;
    const bool is_cublas = &package == situation.torch;
    const std::vector<Argument> names{{"package", package.name}, {"gpu", gpu_name(unserved.judged->gpu)}};
    Finding finding{
        .severity = unserved.judged == &situation.gpus.front() ? Severity::error : Severity::warning,
        .subject = is_cublas ? "cublas" : package.name,
        .summary = is_cublas ? msg("the cuBLAS that this PyTorch uses has no code for your {gpu}", names)
                             : msg("{package} has no code for your {gpu}", names),
        .evidence = unserved.evidence,
        .explanation = {
            is_cublas ? msg("Matrix products fail with CUBLAS_STATUS_ARCH_MISMATCH.")
                      : msg("Its operations fail with \"no kernel image is available for execution on the device\".")}};
    if (is_cublas || is_torch_companion(package.name)) return finding;

    // Kernels for one chip only, such as sm_90a, are an extra that programs leave unused elsewhere. A package
    // that has such a library chooses among its libraries as it runs.
    const auto only_for_one_chip = [](const Library& library) {
        return std::ranges::all_of(targets_in_any_part(*library.code),
                                   [](const Target& target) { return target.suffix != '\0'; });
    };
    const auto only_for_late_gpus = [](const Library& library) {
        return std::ranges::all_of(targets_in_any_part(*library.code),
                                   [](const Target& target) { return target.capability >= Capability{90}; });
    };
    if (std::ranges::any_of(package.libraries, only_for_one_chip) &&
        std::ranges::all_of(package.libraries, only_for_late_gpus)) {
        return {.severity = Severity::note,
                .subject = package.name,
                .summary = msg("{package} is made for other GPUs, and is of no use on your {gpu}", names)};
    }
    finding.fix = rebuild(unserved);
    return finding;
}

Findings against_arch_list(const Situation& situation) {
    const auto listed =
        situation.facts.build_tools && situation.torch != nullptr ? listed_targets(situation.facts) : CodeSet{};
    for (const auto& [gpu, verdict] : situation.gpus) {
        if (listed.empty() || !gpu.capability ||
            catalog::compatibility(situation.catalog, {.targets = listed}, *gpu.capability, {}).fit != catalog::Fit::no)
            continue;
        return {{.subject = "TORCH_CUDA_ARCH_LIST",
                 .summary = msg("an extension that is compiled now would have no code for your {gpu}",
                                {{"gpu", gpu_name(gpu)}}),
                 .evidence = targets_source(situation),
                 .fix = set_arch_list(situation)}};
    }
    return {};
}

Findings detect(const Situation& situation) {
    Findings findings = against_arch_list(situation);
    if (const JudgedGpu* judged = situation.blocked_by(Obstacle::gap)) {
        findings.push_back(build_finding(situation, *judged, Obstacle::gap,
                                         msg("this {framework} build has no code for your {gpu}",
                                             {{"gpu", gpu_name(judged->gpu)}, framework_name(situation)})));
        findings.back().explanation = {msg("It has code for older and for newer GPUs, but code runs only on its own "
                                           "generation. Real work fails with \"no kernel image is available\"."),
                                       toolkit_is_harmless(situation)};
    }
    if (const JudgedGpu* judged = situation.blocked_by(Obstacle::other_chip)) {
        findings.push_back(build_finding(situation, *judged, Obstacle::other_chip,
                                         msg("this {framework} build was made for other chips than your {gpu}",
                                             {{"gpu", gpu_name(judged->gpu)}, framework_name(situation)})));
        findings.back().explanation = {
            msg("NVIDIA does not promise that code runs across Jetson and desktop chips. It may fail with \"no kernel "
                "image is available\".")};
    }
    if (const JudgedGpu* judged = situation.blocked_by(Obstacle::cudnn_floor))
        findings.push_back(cudnn_finding(situation, *judged));
    for (const auto& unserved : packages_without_code(situation)) {
        if (!cause_of(unserved.problem.obstacle).starts_with("driver"))
            findings.push_back(library_finding(situation, unserved));
    }
    return findings;
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    interpret_missing_code(catalog::Obstacle::gap, situation, symptom, finding);
}

}  // namespace

Cause cause() {
    return {
        .id = "gpu-missing-from-build",
        .stage = Stage::code,
        .shown_by = signs_of_missing_code(),
        .needs_no_symptom = true,
        .is_per_framework = true,
        .title = msg("one part of the installation has no code for the GPU"),
        .meaning = msg("The build's list of architectures has a gap where this GPU is; or the framework fits, and its "
                       "cuDNN, its cuBLAS or a compiled extension does not."),
        .signs = msg("Some operations work, and others fail with \"no kernel image is available\", "
                     "CUBLAS_STATUS_ARCH_MISMATCH or CUDNN_STATUS_EXECUTION_FAILED."),
        .cure = msg("Replace the part that cuwhy names. An extension that you compile yourself needs your GPU in "
                    "TORCH_CUDA_ARCH_LIST. \"cuwhy scan PATH\" shows what any file has."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::gpu_missing_from_build
