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

}  // namespace

Report ask_check(const Session& session) {
    const Options& options = session.options();
    if (options.program && (options.build || options.python.executable || options.python.environment))
        throw InputError(msg("--program examines one file, and goes with none of --build, --python and --env"));
    const bool names_one = options.program || options.from || options.python.executable || options.python.environment;
    if (options.all && (names_one || options.build || options.pid))
        throw InputError(msg("--all goes with none of --build, --python, --env, --program, --pid and --from"));
    if (options.pid && (names_one || options.build || options.root))
        throw InputError(msg("--pid goes with none of --build, --python, --env, --program, --root and --from"));
    if (options.all) return ask_all_pythons(session);
    if (options.pid) return ask_process(*options.pid, session);

    return engine::check(session.read_machine_and_folder(session.request()), session.terms());
}

}  // namespace cuwhy::cli
