#include "diagnose/build_findings.h"
#include "diagnose/context.h"

namespace cuwhy::diagnose::causes::slow_first_start {
namespace {

Fix keep_translations() {
    return {.summary = msg("let the driver keep all that it translates, so that the wait comes only once"),
            .commands = {{Command::Kind::set, {"CUDA_CACHE_MAXSIZE", "4294967296"}}},
            .remarks = {msg("A release that is newer than the GPU has machine code for it, and needs no wait.")}};
}

Findings detect(const Situation& situation) {
    for (const auto& judged : situation.gpus) {
        if (judged.verdict.fit != catalog::Fit::through_ptx) continue;
        auto finding = build_finding(situation, judged, {},
                                     msg("this {framework} build has only PTX code for your {gpu}, so it starts slowly",
                                         {{"gpu", gpu_name(judged.gpu)}, framework_name(situation)}));
        // The others are often released that way, with few kernels or none for the newest GPUs.
        finding.severity = situation.torch != nullptr ? Severity::warning : Severity::note;
        if (situation.torch == nullptr) finding.evidence.clear();
        finding.explanation = {
            msg("The driver must translate the code at the first start. That can take many minutes, and looks like a "
                "hang.")};
        if (situation.torch == nullptr) finding.fix = keep_translations();
        return {finding};
    }
    return {};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    finding.severity = Severity::warning;
    finding.summary =
        msg("this build has only PTX code for your {gpu}, so it starts slowly", {{"gpu", the_gpu(situation)}});
    finding.explanation = {msg(
        "The driver must translate the code at the first start. That can take half an hour, and looks like a hang.")};
    finding.fix = keep_translations();
    finding.subject = symptom.value("printed_by");
}

}  // namespace

Cause cause() {
    return {
        .id = "slow-first-start",
        .stage = Stage::code,
        .explained_by = {"gpu-newer-than-build"},
        .shown_by = {{"ptx-at-start", 90}},
        .is_per_framework = true,
        .title = msg("the code must be compiled at the first start"),
        .meaning = msg("The build has no machine code for this GPU, only PTX, which the driver translates. It keeps "
                       "the result, but a large framework may not fit in that cache."),
        .signs = msg("The first GPU operation takes minutes, with one processor core busy and no error."),
        .cure = msg("Install a build with machine code for this GPU. If there is none, set "
                    "CUDA_CACHE_MAXSIZE=4294967296 so that the wait comes only once."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::slow_first_start
