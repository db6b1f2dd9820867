#include "base/text.h"
#include "cli/command.h"
#include "gather/process/process.h"
#include "gather/pythons.h"

/// check: which Python, process or part of this machine is examined.
namespace cuwhy::cli {
namespace {

Report ask_all_pythons(const Session& session) {
    auto request = session.request();
    request.want_python = false;
    Facts machine = session.read_machine(request);
    const auto found = gather::all_pythons(session.host(), machine.unread);
    return engine::check_pythons(machine, gather::read_pythons(session.host(), session.catalog(), found, machine),
                                 session.terms());
}

Report ask_process(const std::string& number, const Session& session) {
    const int id = to_int(number).value_or(0);
    if (id == 0) throw InputError(msg("--pid: \"{text}\" is not the number of a process", {{"text", number}}));
    return engine::check_process(gather::read_process(session.host(), session.catalog(), id, session.request()),
                                 session.terms());
}

Report ask_container_host(const Session& session) {
    auto request = session.request();
    request.want_python = false;
    const Facts machine = session.read_machine(request);
    if (!machine.container_host)
        throw InputError(
            msg("this snapshot has nothing on containers. Make one with \"cuwhy check --containers --json\""));
    return engine::check(machine, session.terms());
}

/// A node is not sick because one of its Pythons is broken.
Report ask_health(const Session& session) {
    auto request = session.request();
    request.want_python = false;
    Facts machine = session.read_machine(request);
    if (!machine.health) throw InputError(msg("this snapshot has nothing on health. Make one with \"cuwhy snapshot\""));
    machine.python = {};
    machine.packages = {};
    machine.linking = {};
    machine.broken_pythons.clear();
    return engine::check(machine, session.terms());
}

void refuse_mixed_subjects(const Options& options) {
    if (options.program && (options.build || options.python.executable || options.python.environment))
        throw InputError(msg("--program examines one file, and goes with none of --build, --python and --env"));
    const bool names_one = options.program || options.from || options.python.executable || options.python.environment;
    if (options.all && (names_one || options.build || options.pid))
        throw InputError(msg("--all goes with none of --build, --python, --env, --program, --pid and --from"));
    if (options.pid && (names_one || options.build || options.root))
        throw InputError(msg("--pid goes with none of --build, --python, --env, --program, --root and --from"));
    const bool names_a_python = options.python.executable || options.python.environment;
    if (options.containers && (names_a_python || options.program || options.build || options.all || options.pid))
        throw InputError(msg("--containers goes with none of --build, --python, --env, --program, --pid and --all"));
    if (options.health && (options.containers || options.program || options.build || options.all || options.pid))
        throw InputError(msg("--health goes with none of --containers, --build, --program, --pid and --all"));
}

}  // namespace

Report ask_check(const Session& session) {
    const Options& options = session.options();
    refuse_mixed_subjects(options);
    if (options.health) return ask_health(session);
    if (options.containers) return ask_container_host(session);
    if (options.all) return ask_all_pythons(session);
    if (options.pid) return ask_process(*options.pid, session);

    return engine::check(session.read_machine_and_folder(session.request()), session.terms());
}

}  // namespace cuwhy::cli
