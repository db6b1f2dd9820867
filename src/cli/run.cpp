#include "act/run.h"

#include "act/cpu_shim.h"
#include "base/unicode.h"
#include "cli/command.h"
#include "engine/watched_run.h"
#include "gather/launch.h"

namespace cuwhy::cli {
namespace {

void say(const Message& message) { print(Stream::error, "cuwhy: " + printable(render(message)) + "\n"); }

act::Ending run_watched(const Session& session, act::Variables variables, engine::WatchedRun& watched) {
    // It named the Python of this cuwhy, not that of one which the command may start.
    if (session.host().variable("CUWHY_PYTHON")) variables["CUWHY_PYTHON"] = "";
    if (session.options().sync) variables["CUDA_LAUNCH_BLOCKING"] = "1";
    return act::run(session.options().arguments, variables,
                    {.on_error = [&](std::string_view bytes) { watched.take_error(bytes); },
                     .on_output = [&](std::string_view bytes) { watched.take_output(bytes); }});
}

std::optional<Facts> machine_of_command(engine::WatchedRun& watched, const Session& session) {
    const auto& command = session.options().arguments;
    if (blames_container_host(watched.printed().symptoms) && gather::starts_container_here(session.host(), command)) {
        auto request = session.request();
        request.want_python = false;
        request.want_container_host = true;
        return session.read_machine(request);
    }
    if (gather::starts_elsewhere(session.host(), command)) return std::nullopt;
    return machine_of_text(watched.printed(), session, gather::python_of_launch(session.host(), command));
}

void report_after(const Report& report, const Session& session) {
    if (!session.options().output && session.options().wants_text()) print(Stream::error, "\n");
    static_cast<void>(session.deliver(report, Stream::error));
}

void explain_failure(engine::WatchedRun& watched, const Session& session) {
    const Options& options = session.options();
    const auto report = options.cpu ? watched.explain_on_cpu() : watched.explain(machine_of_command(watched, session));
    if (report.findings.empty() && !options.output && options.wants_text()) {
        say(msg("nothing recognised: the error above is not a CUDA error that cuwhy knows"));
        return;
    }
    report_after(report, session);
}

}  // namespace

int run_program(const Session& session) {
    const auto& command = session.options().arguments;
    if (command.empty()) throw InputError(msg("name the command to run: cuwhy run -- python train.py"));
    std::optional<act::CpuShim> shim;
    if (session.options().cpu) {
        shim.emplace();
        say(msg("running on the CPU. Custom CUDA extensions cannot be moved there."));
        say(msg("your files, such as checkpoints, stay as they are. The program gets copies."));
    }
    engine::WatchedRun watched(command, session.terms(), text::kThreads);
    const auto ending = run_watched(session, shim ? shim->variables(session.host()) : act::Variables{}, watched);
    // From here on, nothing may take the command's exit status away.
    try {
        const auto written = shim ? shim->collect_written() : "";
        if (!written.empty()) say(msg("the files that the program wrote are in {folder}", {{"folder", written}}));
        if (!ending.not_started.empty()) {
            say(msg("cannot run {program}: {why}", {{"program", command.front()}, {"why", ending.not_started}}));
        } else if (ending.failed() && !ending.interrupted) {
            explain_failure(watched, session);
        } else if (const auto* said = ending.stopped_short() || shim ? nullptr : watched.fall_back()) {
            report_after(watched.explain_fall_back(*said, machine_of_command(watched, session)), session);
        }
    } catch (const InputError& error) {
        say(error.message());
    }
    shim.reset();
    return act::pass_on(ending);
}

}  // namespace cuwhy::cli
