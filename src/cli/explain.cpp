#include "cli/command.h"
#include "engine/job.h"
#include "gather/job_files.h"
#include "gather/launch.h"
#include "gather/python/named.h"

/// explain: the text, and the machine that printed it.
namespace cuwhy::cli {
namespace {

engine::Origin origin_of_text(const std::vector<Facts>& states, const Session& session) {
    const Options& options = session.options();
    const bool here = options.here || options.python.executable || options.python.environment || options.root;
    return {here ? machine_of_text(engine::first_failed(states, session.terms()), session) : std::nullopt,
            options.notebook};
}

}  // namespace

std::optional<Facts> machine_of_text(const Facts& text, const Session& session,
                                     const std::optional<std::string>& python) {
    const Host& host = session.host();
    auto request = session.request();
    request.want_container_host = blames_container_host(text.symptoms);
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

Report ask_explain(const job::Job& job, const Session& session) {
    return engine::explain_job(job, session.terms(),
                               [&](const std::vector<Facts>& states) { return origin_of_text(states, session); });
}

// The machine is read last, once a program that is piped in has ended.
int run_explain(const Session& session) {
    const auto& given = session.options().arguments;
    const auto paths = given.empty() ? std::vector<std::string>{"-"} : given;
    return session.deliver(ask_explain(gather::read_job(*live_host(), session.catalog(), paths, read_input), session));
}

}  // namespace cuwhy::cli
