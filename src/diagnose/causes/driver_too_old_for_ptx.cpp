#include "base/text.h"
#include "diagnose/build_findings.h"
#include "diagnose/context.h"
#include "diagnose/libraries.h"

namespace cuwhy::diagnose::causes::driver_too_old_for_ptx {
namespace {

Findings detect(const Situation& situation) {
    using catalog::Obstacle;
    const auto how_it_shows =
        msg("The driver must translate PTX code for this GPU, and cannot read PTX that is newer than itself. It fails "
            "with \"the provided PTX was compiled with an unsupported toolchain\".");
    const auto summary = [](const Package& package, const Gpu& gpu) {
        return msg("the NVIDIA driver is too old for the only code that {package} has for your {gpu}",
                   {{"package", product_name(package.name)}, {"gpu", gpu_name(gpu)}});
    };
    if (const JudgedGpu* judged = situation.blocked_by(Obstacle::ptx_too_new)) {
        auto finding =
            build_finding(situation, *judged, Obstacle::ptx_too_new, summary(*situation.framework, judged->gpu));
        finding.explanation = {how_it_shows};
        return {finding};
    }
    Findings findings;
    for (const auto& unserved : packages_without_code(situation)) {
        if (unserved.problem.obstacle != Obstacle::ptx_too_new) continue;
        findings.push_back({.subject = unserved.package->name,
                            .summary = summary(*unserved.package, unserved.judged->gpu),
                            .evidence = unserved.evidence,
                            .explanation = {how_it_shows}});
        append(findings.back().evidence, driver_evidence(situation));
    }
    return findings;
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    finding.summary = msg("the NVIDIA driver is too old to read this program's PTX code");
    show_machine(situation, finding);
    finding.explanation = {
        msg("The code was made by a newer CUDA than the driver knows. Here the second number counts too.")};
    // "Unsupported .version" comes from ptxas as well as from the driver.
    if (symptom.value("printed_by") == "ptxas")
        finding.explanation.push_back(msg("If an old ptxas printed this, take its toolkit off PATH instead."));
    auto cuda = situation.build.cuda;
    for (const auto& toolkit : situation.facts.toolkits) cuda = std::max(cuda, toolkit.version.value());
    const auto* branch = cuda > situation.driver.cuda ? situation.catalog.first_branch_for(*cuda) : nullptr;
    finding.fix =
        Fix{.summary = branch == nullptr ? msg("update the NVIDIA driver")
                                         : msg("update the NVIDIA driver to {branch} or newer, for CUDA {cuda}",
                                               {{"branch", branch->number}, {"cuda", cuda->text()}}),
            .remarks = {situation.driver.cuda ? msg("Without an administrator: use a build made with CUDA {ceiling} or "
                                                    "older, or compile it for your own GPU.",
                                                    {{"ceiling", situation.driver.cuda->text()}})
                                              : msg("Without an administrator: use a build whose CUDA is no newer than "
                                                    "the one that nvidia-smi shows, or compile it for your own GPU.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "driver-too-old-for-ptx",
        .stage = Stage::driver_fit,
        .shown_by = {{"ptx-too-new", 92}, {"invalid-ptx", 30}},
        .is_per_framework = true,
        .title = msg("the driver cannot read the build's PTX code"),
        .meaning = msg("Without machine code for the GPU, the driver compiles the build's PTX. For that it must be at "
                       "least as new as the CUDA that wrote the PTX, in the second number too."),
        .signs = msg("\"the provided PTX was compiled with an unsupported toolchain\" (error 222)."),
        .cure = msg("Install a build with machine code for this GPU, or update the driver."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::driver_too_old_for_ptx
