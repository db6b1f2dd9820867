#include "diagnose/cause.h"

namespace cuwhy::diagnose::causes::text_differs_from_machine {
namespace {

Findings detect(const Situation& situation) {
    Findings findings;
    for (const auto& conflict : situation.facts.conflicts) {
        findings.push_back(
            {.severity = Severity::note,
             .summary = msg("the text says {text}, and this machine has {machine}",
                            {{"text", conflict.text}, {"machine", conflict.machine}}),
             .explanation = {msg(
                 "cuwhy went by the text. It may be from another machine, another environment, or an earlier day.")}});
    }
    return findings;
}

}  // namespace

Cause cause() {
    return {
        .id = "text-differs-from-machine",
        .title = msg("the text and this machine disagree"),
        .meaning = msg(
            "With --here, this machine fills in what the text leaves out. Where both say something, the text wins."),
        .signs = msg("The text names another GPU, driver, Python or PyTorch than the one here."),
        .cure = msg("If the error came from another environment, name that with --env."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::text_differs_from_machine
