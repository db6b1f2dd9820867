#include "act/run.h"

#include "act/cpu_shim.h"
#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"
#include "cli/command.h"
#include "cli/explaining.h"
#include "text/reader.h"

namespace cuwhy::cli {
namespace {

void say(const Message& message) { print(Stream::error, "cuwhy: " + printable(render(message)) + "\n"); }

/// What the command printed.
struct Printed {
    text::TextReader errors;
    /// Standard output can be a flood of data, so only its end is kept, and is read only if need be.
    std::string end_of_output;
};

act::Ending run_watched(const Session& session, act::Variables variables, Printed& printed) {
    constexpr size_t kOutputKept = 1U << 20U;
    // It named the Python of this cuwhy, not that of one which the command may start.
    if (session.host().variable("CUWHY_PYTHON")) variables["CUWHY_PYTHON"] = "";
    if (session.options().sync) variables["CUDA_LAUNCH_BLOCKING"] = "1";
    const auto keep_end = [&](std::string_view bytes) {
        auto& end = printed.end_of_output.append(bytes);
        if (end.size() > 2 * kOutputKept) end.erase(0, end.size() - kOutputKept);
    };
    return act::run(session.options().arguments, variables,
                    {.on_error = [&](std::string_view bytes) { printed.errors.feed(bytes); }, .on_output = keep_end});
}

/// It tells which index was asked, and for which packages. Empty if it quotes an error, as a search for one does.
std::string command_line(const Session& session) {
    const auto line = "\n" + join(session.options().arguments, " ") + "\n";
    text::TextReader reader(session.catalog(), false);
    reader.feed(line);
    return std::ranges::any_of(reader.finish().front().symptoms, &Symptom::is_failure) ? "" : line;
}

Facts facts_in(Printed& printed, const Session& session) {
    const auto command = command_line(session);
    printed.errors.feed(command);
    Facts facts = printed.errors.finish().front();
    if (std::ranges::any_of(facts.symptoms, &Symptom::is_failure) || printed.end_of_output.empty()) return facts;
    text::TextReader reader(session.catalog(), false);
    reader.feed(printed.end_of_output + command);
    return reader.finish().front();
}

/// The machine knows itself better than any message does. The output adds the symptoms, and what was asked for.
Facts with_machine(Facts output, const Session& session) {
    const Options& options = session.options();
    Facts facts;
    if (!options.cpu) {
        auto request = session.request();
        auto& python = request.python;
        if (!python.executable && !python.environment)
            python.executable = gather::interpreter_of_command(session.host(), options.arguments.front());
        const Facts machine = merge(session.supposed(), session.read_machine(request));
        const bool was_an_install =
            output.saw("no-such-version") != nullptr || output.saw("no-wheel-for-python") != nullptr;
        Facts named{.packages = output.packages};
        facts =
            merge(was_an_install ? named : Facts{.packages = without_what_is_known(named, machine).packages}, machine);
    }
    facts.symptoms = std::move(output.symptoms);
    facts.ran_on_cpu = options.cpu;
    // The GPUs were hidden on purpose, so only the program's own faults are news.
    if (options.cpu)
        std::erase_if(facts.symptoms, [](const Symptom& symptom) {
            return symptom.id != "cpu-range-error" && !symptom.id.starts_with("not-cuda");
        });
    return facts;
}

/// These start the program on another machine, or in a container.
bool runs_elsewhere(const std::string& program) {
    constexpr std::array kLaunchers{"srun",   "sbatch", "salloc",  "qsub",    "bsub",      "ssh",         "pdsh",
                                    "docker", "podman", "nerdctl", "kubectl", "apptainer", "singularity", "enroot"};
    return includes(kLaunchers, path::filename(program));
}

void explain_failure(Printed& printed, const Session& session) {
    Facts facts = facts_in(printed, session);
    if (session.options().cpu || !runs_elsewhere(session.options().arguments.front()))
        facts = with_machine(std::move(facts), session);
    facts.command = session.options().arguments;
    auto report = explain_states({std::move(facts)}, session);
    // A failure that has nothing to do with CUDA is not to be blamed on what the machine happens to lack.
    const auto is_shown = [](const Finding& finding) { return !finding.symptom.empty(); };
    if (std::ranges::none_of(report.findings, is_shown)) report.findings.clear();
    std::erase_if(report.findings,
                  [&](const Finding& finding) { return finding.severity == Severity::note && !is_shown(finding); });

    const Options& options = session.options();
    if (report.findings.empty() && !options.output && options.wants_text()) {
        say(msg("nothing recognised: the error above is not a CUDA error that cuwhy knows"));
        return;
    }
    if (!options.output && options.wants_text()) print(Stream::error, "\n");
    static_cast<void>(session.deliver(std::move(report), Stream::error));
}

int run_program(const Session& session) {
    const auto& command = session.options().arguments;
    if (command.empty()) throw InputError(msg("name the command to run: cuwhy run -- python train.py"));
    std::optional<act::CpuShim> shim;
    if (session.options().cpu) {
        shim.emplace();
        say(msg("running on the CPU. Custom CUDA extensions cannot be moved there."));
        say(msg("your files, such as checkpoints, stay as they are. The program gets copies."));
    }
    Printed printed{{session.catalog(), false}};
    const auto ending = run_watched(session, shim ? shim->variables(session.host()) : act::Variables{}, printed);
    // From here on, nothing may take the command's exit status away.
    try {
        const auto written = shim ? shim->collect_written() : "";
        if (!written.empty()) say(msg("the files that the program wrote are in {folder}", {{"folder", written}}));
        if (!ending.not_started.empty()) {
            say(msg("cannot run {program}: {why}", {{"program", command.front()}, {"why", ending.not_started}}));
        } else if (ending.failed() && !ending.interrupted) {
            explain_failure(printed, session);
        }
    } catch (const InputError& error) {
        say(error.message());
    }
    shim.reset();
    return act::pass_on(ending);
}

}  // namespace

CommandSpec run_command() {
    return {.name = "run",
            .purpose = msg("Runs a program; if it fails, explains why."),
            .examples = {"cuwhy run -- python train.py", "cuwhy run --cpu -- python train.py",
                         "cuwhy run --output why.txt -- torchrun --nproc_per_node 4 train.py"},
            .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::installing, Flags::ignoring},
            .switches = {{"--cpu", &Options::cpu, msg("run an unchanged PyTorch program on the CPU")},
                         {"--sync", &Options::sync, msg("await each kernel, so that the traceback is true")}},
            .argument_name = "COMMAND",
            .argument_help = msg("the program and its arguments, after --"),
            .takes_a_command = true,
            .run = run_program};
}

}  // namespace cuwhy::cli
