#include "remedy/notebook.h"

#include <array>

#include "base/text.h"
#include "diagnose/diagnose.h"

namespace cuwhy::remedy {
namespace {

Message why_to_restart(const Fix& fix, const catalog::Cause& cause) {
    if (cause.spoils_the_process)
        return msg("Restart the notebook's kernel. Until then, every use of the GPU fails with this same error.");
    const auto sets_variable = [](const Command& command) {
        return includes(std::array{Command::Kind::set, Command::Kind::unset, Command::Kind::prepend,
                                   Command::Kind::prepend_printed},
                        command.kind);
    };

    if (!fix.install.empty() || std::ranges::any_of(fix.commands, &Command::installs))
        return msg("After the install, restart the notebook's kernel. Until then, it keeps the old packages.");
    if (std::ranges::any_of(fix.commands, sets_variable))
        return msg(
            "A running notebook does not see the new variable. Set it in the terminal, and start Jupyter again from "
            "there.");

    if (cause.stage <= diagnose::Stage::libraries)
        return msg("Afterwards, restart the notebook's kernel: CUDA is set up only once in a process.");
    return {};
}

/// A cell is no script that `cuwhy run` could start.
void keep_to_the_notebook(Fix& fix) {
    const auto runs_again = [](const Command& command) {
        return command.words.size() > 2 && command.words[0] == "cuwhy" && command.words[1] == "run";
    };
    const auto again = std::ranges::find_if(fix.commands, runs_again);
    if (again == fix.commands.end()) return;
    fix = {.summary = msg("find the line at fault"),
           .remarks = {again->words[2] == "--cpu" ? msg("Run the cells once with \"cpu\" as the device. The error then "
                                                        "names the true line and the bad value.")
                                                  : Message{},
                       msg("To get a true traceback on the GPU, make this the first line of the first cell: %env "
                           "CUDA_LAUNCH_BLOCKING=1")}};
}

}  // namespace

void adapt_to_notebook(std::vector<Finding>& findings, const catalog::Catalog& catalog) {
    for (auto& finding : findings) {
        // The lines of the traceback, which the user sees in another form.
        for (auto& evidence : finding.evidence) {
            if (TextLine::of(evidence.source)) evidence.source.clear();
        }
        if (finding.severity == Severity::note || !finding.fix) continue;
        keep_to_the_notebook(*finding.fix);
        auto why = why_to_restart(*finding.fix, catalog.causes.of(finding));
        finding.needs_restart = !why.empty();
        if (finding.needs_restart) finding.fix->remarks.push_back(std::move(why));
    }
}

}  // namespace cuwhy::remedy
