#include "base/text.h"
#include "diagnose/build_findings.h"
#include "diagnose/context.h"
#include "diagnose/libraries.h"

namespace cuwhy::diagnose::causes::driver_too_old {
namespace {

using catalog::Obstacle;

Findings against_framework(const Situation& situation) {
    const auto& cuda = situation.build.cuda;
    const auto verdict = catalog::compatibility(situation.catalog, situation.build, std::nullopt, situation.driver);
    const auto* problem = verdict.find(Obstacle::driver_too_old);
    if (problem == nullptr || !cuda) return {};

    const auto least = catalog::least_driver(situation.catalog, *cuda, situation.driver.windows);
    const std::vector<Argument> names{
        {"cuda", cuda->text()}, {"least", least.value_or(Version{}).text()}, framework_name(situation)};
    Finding finding{.subject = situation.framework->name, .evidence = driver_evidence(situation)};
    set_weight(finding, problem->weight);
    finding.evidence.push_back(package_evidence(*situation.framework));
    if (least) finding.evidence.push_back({{}, msg("needs driver {least} or newer", names), "cuda-releases.tsv"});
    append(finding.evidence, python_evidence(situation.facts));
    if (problem->weight == catalog::Weight::proven) {
        finding.summary = msg("the NVIDIA driver is too old for this {framework}, which uses CUDA {cuda}", names);
        finding.explanation = {
            situation.torch == nullptr
                ? how_fallback_shows(situation)
                : msg("torch.cuda.is_available() says False, with the warning \"The NVIDIA driver on your "
                      "system is too old\"."),
            toolkit_is_harmless(situation)};
    } else {
        finding.summary = msg("the NVIDIA driver is a little older than CUDA {cuda} asks for", names);
        finding.explanation = {msg("It may well work. If your programs run, leave it alone.")};
    }
    return {finding};
}

Findings detect(const Situation& situation) {
    auto findings = against_framework(situation);
    if (!findings.empty()) return findings;
    for (const auto& unserved : packages_without_code(situation)) {
        if (unserved.problem.obstacle != Obstacle::packed_too_new) continue;
        findings.push_back({.certainty = Certainty::likely,
                            .subject = unserved.package->name,
                            .summary = msg("the NVIDIA driver is too old to unpack the GPU code of {package}",
                                           {{"package", product_name(unserved.package->name)}}),
                            .evidence = unserved.evidence,
                            .explanation = {msg("That code is packed with zstd, which needs driver 550 or newer. It "
                                                "fails with \"device kernel image is invalid\".")}});
        append(findings.back().evidence, driver_evidence(situation));
    }
    return findings;
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    if (symptom.id == "insufficient-driver" && driver_lists_gpu(situation)) finding.odds = 85;
    // The runtime says the same when there is no driver at all.
    if (symptom.id == "insufficient-driver" && !nvidia_is_mentioned(situation)) finding.odds = 50;
    if (symptom.id == "gpu-not-seen" && (!situation.driver.cuda || situation.build.cuda))
        finding.odds = situation.driver.cuda ? 0 : 15;
    if (symptom.id == "invalid-image" && situation.driver.cuda && *situation.driver.cuda < Version{12, 4})
        finding.odds = 70;
    if (driver_is_known_to_work(situation) && situation.build.cuda && is_about_torch(situation, symptom))
        finding.odds = 0;
    finding.summary = msg("the NVIDIA driver is too old for the CUDA that this program uses");
    show_machine(situation, finding);
    if (const auto needs = Version::parse_plain(symptom.value("needs"))) {
        const auto* branch = situation.catalog.first_branch_for(*needs);
        const std::vector<Argument> names{{"cuda", needs->text()}, {"branch", branch == nullptr ? 0 : branch->number}};
        finding.summary =
            msg("the NVIDIA driver is too old for this container image, which asks for CUDA {cuda}", names);
        finding.fix =
            Fix{.summary =
                    situation.driver.cuda
                        ? msg("use an image for CUDA {ceiling} or older", {{"ceiling", situation.driver.cuda->text()}})
                        : msg("use an image whose CUDA is no newer than the one that nvidia-smi shows on the host"),
                .remarks = {branch == nullptr ? Message{}
                                              : msg("Or have the host's driver updated to {branch} or newer.", names)}};
    } else if (is_about_torch(situation, symptom) && symptom.id != "invalid-image" &&
               symptom.value("printed_by") != "triton") {
        finding.subject = "torch";
        finding.explanation = {toolkit_is_harmless(situation)};
    } else {
        finding.fix = Fix{.summary = msg("update the NVIDIA driver, or use a build for an older CUDA"),
                          .remarks = {msg("CUDA 13 needs driver 580, CUDA 12 needs 525, and CUDA 11 needs 450. The "
                                          "same error comes when no driver is loaded: check that nvidia-smi works.")}};
    }
}

}  // namespace

Cause cause() {
    return {
        .id = "driver-too-old",
        .stage = Stage::driver_fit,
        .explained_by = {"no-gpu"},
        .shown_by = {{"old-driver", 93},
                     {"insufficient-driver", 75},
                     {"gpu-not-seen", 30},
                     {"invalid-image", 30},
                     {"forward-compat", 0},
                     {"init-failed", 15}},
        .needs_no_symptom = true,
        .is_per_framework = true,
        .title = msg("the driver is older than the build's CUDA needs"),
        .meaning = msg("Only the first number counts: a CUDA 13 build needs driver 580, a CUDA 12 build 525 and a CUDA "
                       "11 build 450. So a CUDA 12.6 build runs well although nvidia-smi says 12.2."),
        .signs = msg("\"The NVIDIA driver on your system is too old\", or \"CUDA driver version is insufficient for "
                     "CUDA runtime version\" (error 35)."),
        .cure = msg("Install a variant for an older CUDA, which needs no administrator; or update the driver."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::driver_too_old
