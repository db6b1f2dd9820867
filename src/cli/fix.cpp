#include "act/repair.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/process.h"

namespace cuwhy::cli {
namespace {

Command undo_command(const Session& session, const Python& python) {
    const auto& host = session.host();
    const auto self = own_executable().empty() ? "cuwhy" : own_executable();
    const auto on_path = host.programs("cuwhy");
    auto command = Command::of({!on_path.empty() && host.real_path(on_path.front()) == self ? "cuwhy" : self, "fix",
                                "--undo", "--python", python.executable});
    const Options& options = session.options();
    for (const auto& [flag, value] : {std::pair{"--torch-index", options.torch_index},
                                      {"--pypi-index", options.pypi_index},
                                      {"--conda-channel", options.conda_channel}}) {
        if (value) append(command.words, {flag, *value});
    }
    return command;
}

bool is_wanted(const Session& session, const Report& report) {
    print(Stream::error, report::as_text(report, session.style_for(report, Stream::error)));
    if (session.options().yes) return true;
    if (!can_ask()) throw InputError(msg("there is no terminal to ask on. Add --yes to go on without asking"));
    return agrees_to(render(msg("Go on?")));
}

}  // namespace

int run_fix(const Session& session) {
    const Options& options = session.options();
    if (options.root) throw InputError(msg("fix changes only the machine that it runs on, so it does not take --root"));
    if (options.suppose.os || options.suppose.arch || options.suppose.python_version)
        throw InputError(msg("fix installs into a real Python, so it takes none of --os, --arch and --python-version"));
    return session.deliver(
        act::carry_out({.host = &session.host(),
                        .terms = &session.terms(),
                        .undo = options.undo,
                        .dry_run = options.dry_run,
                        .read_machine = [&] { return session.read_machine(); },
                        .is_wanted = [&](const Report& plan) { return is_wanted(session, plan); },
                        .undo_command = [&](const Python& python) { return undo_command(session, python); }}));
}

}  // namespace cuwhy::cli
