#include "act/folders.h"
#include "act/install.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/process.h"
#include "gather/python/environment.h"
#include "remedy/installers.h"
#include "remedy/search.h"
#include "remedy/undo.h"

namespace cuwhy::cli {
namespace {

using Outcome = FixAnswer::Outcome;

std::string own_folder(const gather::Host& host, const char* variable, const char* usual) {
    const auto named = host.variable(host.is_windows() ? "LOCALAPPDATA" : variable).value_or("");
    const auto home = host.home();
    if (named.empty() && home.empty())
        throw InputError(msg("fix keeps a record for undoing, and needs HOME to be set"));
    return path::join(named.empty() ? path::join(home, usual) : named, "cuwhy");
}

/// One for each environment. The name must be the same in every release, so the hash is a fixed one (FNV-1a).
std::string record_path(const gather::Host& host, const Python& python) {
    uint64_t hash = 14695981039346656037U;
    for (const char c : host.real_path(python.prefix).value_or(python.prefix))
        hash = (hash ^ static_cast<unsigned char>(c)) * 1099511628211U;
    return path::join(own_folder(host, "XDG_STATE_HOME", ".local/state"), "undo-" + std::to_string(hash) + ".txt");
}

Command undo_command(const Session& session, const Python& python) {
    const auto& host = session.host();
    const auto self = own_executable().empty() ? "cuwhy" : own_executable();
    const auto on_path = host.programs("cuwhy");
    auto command = Command::of({!on_path.empty() && host.real_path(on_path.front()) == self ? "cuwhy" : self, "fix",
                                "--undo", "--yes", "--python", python.executable});
    const Options& options = session.options();
    for (const auto& [flag, value] : {std::pair{"--torch-index", options.torch_index},
                                      {"--pypi-index", options.pypi_index},
                                      {"--conda-channel", options.conda_channel}}) {
        if (value) append(command.words, {flag, *value});
    }
    return command;
}

report::Report checked(const Session& session) {
    Facts facts = merge(session.supposed(), session.read_machine());
    const resolve::Situation situation(facts, session.catalog());
    auto findings = session.findings_in(situation);
    remedy::attach_fixes(findings, situation, session.preferences());
    return {std::move(findings), std::move(facts), FixAnswer{}};
}

/// The first fix that is an install. Those that are not get a word on why they are left.
std::optional<Fix> choose_plan(report::Report& report, const resolve::Situation& situation) {
    std::optional<Fix> plan;
    for (auto& finding : report.findings) {
        if (!finding.fix || finding.severity == Severity::note) continue;
        const auto reason = remedy::reason_to_leave(*finding.fix, situation);
        if (reason.empty() && !plan) plan = finding.fix;
        if (!reason.empty())
            finding.fix->remarks.push_back(msg("This is for you to do: {reason}.", {{"reason", reason}}));
    }
    return plan;
}

std::optional<Fix> plan_to_undo(const Session& session, const resolve::Situation& situation) {
    if (!situation.facts.python) throw InputError(msg("no Python was found on PATH"));
    const Python& python = *situation.facts.python;
    const auto file = record_path(session.host(), python);
    const auto record = session.host().read(file);
    if (record.is_unknown()) throw InputError(record.why());
    if (!record) throw InputError(msg("cuwhy has made no fix in {folder}", {{"folder", python.prefix}}));
    auto plan =
        remedy::undo_fix(read_undo_record(file, *record), gather::list_installed(session.host(), python.executable),
                         situation, session.preferences());
    return plan.commands.empty() ? std::nullopt : std::optional(std::move(plan));
}

Outcome carry_out(const Session& session, const Python& python, const Fix& plan) {
    const auto& host = session.host();
    if (!session.options().yes && !agrees_to(render(msg("Go on?")))) return Outcome::declined;
    if (!session.options().undo) {
        const auto file = record_path(host, python);
        act::make_folder(path::parent(file));
        write_file(file, undo_record(gather::list_installed(host, python.executable)));
    }
    const auto ending =
        act::install(plan.commands, remedy::kDownloadFolder, own_folder(host, "XDG_CACHE_HOME", ".cache"));
    if (!ending.not_started.empty())
        print(Stream::error,
              render(msg("the installer could not be started: {why}", {{"why", ending.not_started}})) + "\n");
    return ending.failed() || ending.interrupted ? Outcome::failed : Outcome::applied;
}

void refuse_other_machines(const Options& options) {
    if (options.root) throw InputError(msg("fix changes only the machine that it runs on, so it does not take --root"));
    if (options.suppose.os || options.suppose.arch || options.suppose.python_version)
        throw InputError(msg("fix installs into a real Python, so it takes none of --os, --arch and --python-version"));
}

int run_fix(const Session& session) {
    const Options& options = session.options();
    refuse_other_machines(options);
    auto report = checked(session);
    const Facts facts = report.facts.value_or(Facts{});
    const resolve::Situation situation(facts, session.catalog());
    FixAnswer answer{.plan = options.undo ? plan_to_undo(session, situation) : choose_plan(report, situation)};
    if (options.undo) report.findings.clear();
    if (!answer.plan) {
        report.answer = FixAnswer{has_problem(report.findings) ? Outcome::by_hand : Outcome::nothing_to_do};
        return session.deliver(report);
    }
    answer.outcome = Outcome::planned;
    answer.folder = situation.framework != nullptr && situation.framework->site == Site::user
                        ? situation.framework->folder
                        : facts.python->prefix;
    if (!options.undo) answer.undo = undo_command(session, *facts.python);
    report.answer = answer;
    if (options.dry_run) return session.deliver(report);
    session.show(report);
    if (!options.yes && !can_ask())
        throw InputError(msg("there is no terminal to ask on. Add --yes to go on without asking"));

    answer.outcome = carry_out(session, *facts.python, *answer.plan);
    if (answer.outcome != Outcome::declined) report = checked(session);
    // The old state had its faults, and whoever undoes a fix knows that.
    if (options.undo) report.findings.clear();
    report.answer = answer;
    return std::max(session.deliver(report), answer.outcome == Outcome::failed ? kErrorFound : kNoError);
}

}  // namespace

CommandSpec fix_command() {
    return {.name = "fix",
            .purpose = msg("Carry out the fix, if it is an install, and check again"),
            .examples = {"cuwhy fix", "cuwhy fix --dry-run", "cuwhy fix --undo"},
            .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::root, Flags::installing, Flags::ignoring},
            .switches = {{"-y,--yes", &Options::yes, msg("do not ask")},
                         {"--dry-run", &Options::dry_run, msg("only show the plan")},
                         {"--undo", &Options::undo, msg("put back the packages from before the last fix")}},
            .run = run_fix};
}

}  // namespace cuwhy::cli
