#include "cli/command.h"
#include "diagnose/overview.h"
#include "remedy/search.h"

namespace cuwhy::cli {
namespace {

int run(const Session& session) {
    const Facts facts = merge(session.supposed(), session.read_machine());
    const resolve::Situation situation(facts, session.catalog());
    auto findings = diagnose::diagnose(situation);
    remedy::attach_fixes(findings, situation, session.preferences());
    return session.deliver({findings, facts, diagnose::overview(situation, findings)});
}

}  // namespace

CommandSpec check_command() {
    return {.name = "check",
            .purpose = msg("Will CUDA work here? If not, why, and what fixes it? (the default)"),
            .examples = {"cuwhy", "cuwhy --env ~/project/.venv", "cuwhy --gpu \"GTX 1060\" --driver 581.57",
                         "cuwhy --root /mnt/image --gpu A100 --json"},
            .flags = {Flags::environment, Flags::gpu, Flags::root, Flags::installing, Flags::ignoring},
            .run = run};
}

}  // namespace cuwhy::cli
