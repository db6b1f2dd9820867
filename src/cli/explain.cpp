#include "cli/command.h"
#include "gather/launch.h"
#include "gather/python/named.h"

/// explain: the text, and the machine that printed it.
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

}  // namespace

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

}  // namespace cuwhy::cli
