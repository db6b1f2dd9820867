#include "cli/command.h"
#include "gather/launch.h"
#include "gather/process/process.h"
#include "gather/python/named.h"
#include "gather/pythons.h"
#include "gather/snapshots.h"

/// check, explain, pick and lint: what the engine needs for them from this machine.
namespace cuwhy::cli {
namespace {

std::vector<Facts> read_states(const Session& session) {
    const auto& arguments = session.options().arguments;
    if (arguments.size() > 1)
        throw InputError(msg("explain takes one file. To give it the text itself, run \"cuwhy explain\" and paste"));
    const auto path = arguments.empty() ? "-" : arguments.front();
    text::TextReader reader(session.catalog(), true, text::kThreads);
    try {
        read_input(path, [&](std::string_view bytes) { reader.feed(bytes); });
        return reader.finish();
    } catch (const Damaged& refusal) {
        throw InputError(trouble_with(path == "-" ? render(msg("standard input")) : path, refusal.message()));
    }
}

class FilesOfHost final : public project::Files {
public:
    explicit FilesOfHost(const Host& host) : host_(&host) {}

    [[nodiscard]] Fact<std::string> read(const std::string& file) const override { return host_->read(file); }
    [[nodiscard]] Fact<std::vector<std::string>> list(const std::string& path) const override {
        return host_->list(path);
    }
    [[nodiscard]] bool exists(const std::string& path) const override { return host_->exists(path); }
    [[nodiscard]] bool is_folder(const std::string& path) const override { return host_->is_folder(path); }
    [[nodiscard]] bool is_link(const std::string& path) const override { return host_->link_target(path).has_value(); }
    [[nodiscard]] std::string identity(const std::string& path) const override {
        return host_->real_path(path).value_or(path);
    }

private:
    const Host* host_;
};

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

std::optional<Facts> machine_of_text(const Facts& text, const Session& session,
                                     const std::optional<std::string>& python) {
    const Host& host = session.host();
    auto request = session.request();
    // A notebook's error is its kernel's.
    if (request.python.executable || request.python.environment || session.options().notebook)
        return session.read_machine(request);
    if (host.is_live() && gather::was_printed_elsewhere(host, text)) return std::nullopt;

    const auto likely = python ? python : gather::find_interpreter(host, {}).value();
    const auto named = gather::interpreter_of_text(host, text, likely);
    // The command's own Python is the one that ran, whatever it printed.
    request.want_python = python || !named.is_absent();
    request.python.found = named && named.value() != likely ? named.value() : python;
    Facts machine = session.read_machine(request);
    if (!request.want_python && likely && text.python && !text.python->executable.empty())
        machine.conflicts.push_back({text.python->executable, *likely});
    return machine;
}

Report ask_explain(const std::vector<Facts>& states, const Session& session) {
    const Options& options = session.options();
    const bool here = options.here || options.python.executable || options.python.environment || options.root;
    const engine::Origin origin{
        here ? machine_of_text(engine::first_failed(states, session.terms()), session) : std::nullopt,
        options.notebook};
    return engine::explain(states, session.terms(), origin);
}

// The machine is read last, once a program that is piped in has ended.
int run_explain(const Session& session) { return session.deliver(ask_explain(read_states(session), session)); }

Report ask_pick(const Session& session) {
    const auto requests = engine::requests_in(session.options().arguments, session.terms());
    if (const auto& from = session.options().from) {
        auto nodes = gather::read_fleet(session.host(), session.catalog(), {{*from}, read_input, engine::demands_of});
        return engine::pick_for_fleet(requests, session.terms(), std::move(nodes));
    }
    auto request = session.request();
    request.want_cuda_libraries = false;
    return engine::pick(requests, session.terms(), session.read_machine(request));
}

Report ask_lint(const Session& session) {
    const auto files = project::read_project(FilesOfHost(session.host()), session.options().arguments);
    auto request = session.request();
    request.want_gpus = !session.terms().with(files.settings).supposed().gpus;
    request.want_cuda_libraries = false;
    return engine::lint(files, session.terms(), session.read_machine(request));
}

}  // namespace cuwhy::cli
