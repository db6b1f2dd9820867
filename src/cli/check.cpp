
#include "cli/command.h"

namespace cuwhy::cli {

Report ask_check(const Session& session) {
    const Options& options = session.options();
    if (options.program && (options.build || options.python.executable || options.python.environment))
        throw InputError(msg("--program examines one file, and goes with none of --build, --python and --env"));
    return engine::check(session.read_machine(), session.terms());
}

CommandSpec check_command() {
    return {
        .name = "check",
        .purpose = msg("Will CUDA work here? If not, why, and what fixes it? (the default)"),
        .examples = {"cuwhy", "cuwhy --env ~/project/.venv", "cuwhy --gpu \"GTX 1060\" --driver 581.57",
                     "cuwhy --root /mnt/image --gpu A100 --json", "cuwhy check --build",
                     "cuwhy check --program ./llama-cli"},
        .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::root, Flags::from, Flags::installing,
                  Flags::ignoring},
        .switches = {{"--build", &Options::build, msg("would a CUDA extension compile here?")}},
        .settings = {{"--program", "FILE", &Options::program, msg("examine this program or library, not a Python")}},
        .run = [](const Session& session) { return session.deliver(ask_check(session)); }};
}

}  // namespace cuwhy::cli
