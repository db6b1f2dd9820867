#include <utility>

#include "act/probe.h"
#include "act/trials.h"
#include "cli/command.h"
#include "files/scan.h"
#include "gather/snapshots.h"

/// The commands that try, record and compare machines and their files.
namespace cuwhy::cli {

int run_probe(const Session& session) {
    auto request = session.request();
    request.want_python = session.options().framework;
    const act::ProbeRequest probe{request.want_python, session.options().peers, request.driver_timeout};
    return session.deliver(act::try_gpus(session.read_machine(request), probe, session.terms()));
}

int run_env(const Session& session) {
    const Options& options = session.options();
    const auto cuda = Version::parse_plain(options.cuda.value_or(""));
    if (options.cuda && !cuda)
        throw InputError(msg("--cuda: \"{text}\" is not a version such as 12.6", {{"text", *options.cuda}}));
    auto request = session.request();
    request.want_gpus = false;
    const auto report = engine::toolkits(session.read_machine(request), cuda, session.terms());
    // A shell is waiting to run whatever comes on standard output.
    return session.deliver(report, options.wants_text() && !report.findings.empty() ? Stream::error : Stream::out);
}

int run_snapshot(const Session& session) {
    const Options& options = session.options();
    if (options.format != "text" && options.format != "json")
        throw InputError(msg("a snapshot is always JSON. For a page to share: cuwhy check --format {format}",
                             {{"format", options.format}}));
    if (options.probe && (options.root || !options.suppose.gpus.empty()))
        throw InputError(msg("--probe runs on this machine's own GPUs, and goes with neither --root nor --gpu"));
    auto request = session.request();
    request.want_build_tools = true;
    request.want_health = true;
    Facts facts = merge(session.terms().supposed(), session.read_machine_and_folder(request));
    if (options.probe && facts.gpus) act::probe_gpus(*facts.gpus, request.driver_timeout);
    // They are kept for `fleet`, and for `check --from` with --build or --health, and are not judged here.
    auto tools = std::exchange(facts.build_tools, std::nullopt);
    auto health = std::exchange(facts.health, std::nullopt);
    auto findings = session.terms().findings_in(facts);
    facts.build_tools = std::move(tools);
    facts.health = std::move(health);
    const Report report{std::move(findings), std::move(facts), CheckAnswer{}};
    session.write(report::as_snapshot(report, options.name.value_or(""), session.redaction(report)), Stream::out);
    // Slurm and Ansible would take another status for a node that gave nothing.
    return kNoError;
}

int run_diff(const Session& session) {
    const auto& paths = session.options().arguments;
    if (paths.empty() || paths.size() > 2) throw InputError(msg("name one or two snapshots: cuwhy diff theirs.json"));
    const auto read = [&](const std::string& path) {
        return gather::machine_in(path, read_small_input(path), session.catalog());
    };
    auto last = read(paths.back());
    auto request = session.request();
    request.want_health = last.facts.health.has_value();
    auto first = paths.size() == 2 ? read(paths.front())
                                   : Snapshot{render(msg("this machine")),
                                              merge(session.terms().supposed(), session.read_machine(request))};
    return session.deliver(engine::diff(std::move(first), std::move(last), session.terms()));
}

int run_fleet(const Session& session) {
    const Options& options = session.options();
    if (!options.suppose.gpus.empty()) throw InputError(msg("fleet takes each node's own GPUs, and no --gpu"));
    auto nodes =
        gather::read_fleet(session.host(), session.catalog(),
                           {.paths = options.arguments.empty() ? std::vector<std::string>{"-"} : options.arguments,
                            .read = read_input,
                            .key_of = [&](const Facts& facts) { return engine::group_key(facts, session.terms()); },
                            .expected = options.expect});
    return session.deliver(engine::judge_fleet(std::move(nodes), session.terms()));
}

int run_scan(const Session& session) {
    const Options& options = session.options();
    if (options.arguments.empty()) throw InputError(msg("name a file, a wheel or a folder: cuwhy scan PATH"));
    auto answer = files::scan(session.host(), options.arguments, options.deep, progress_bar());
    return session.deliver(engine::judge_scan(std::move(answer), session.terms()));
}

}  // namespace cuwhy::cli
