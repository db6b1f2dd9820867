#include "cli/command.h"

namespace cuwhy::cli {
namespace {

int run_snapshot(const Session& session) {
    const Options& options = session.options();
    if (options.format != "text" && options.format != "json")
        throw InputError(msg("a snapshot is always JSON. For a page to share: cuwhy check --format {format}",
                             {{"format", options.format}}));
    auto request = session.request();
    request.want_build_tools = true;
    Facts facts = merge(session.terms().supposed(), session.read_machine(request));
    // They are kept for `check --build --from`, and are not judged unless that is asked.
    auto tools = std::exchange(facts.build_tools, std::nullopt);
    auto findings = session.terms().findings_in(facts);
    facts.build_tools = std::move(tools);
    const Report report{std::move(findings), std::move(facts), CheckAnswer{}};
    session.write(report::as_snapshot(report, options.name.value_or(""), session.redaction(report)), Stream::out);
    // Slurm and Ansible would take another status for a node that gave nothing.
    return kNoError;
}

}  // namespace

CommandSpec snapshot_command() {
    return {.name = "snapshot",
            .purpose = msg("All the facts of this machine on one line, safe to post."),
            .examples = {"cuwhy snapshot --output mine.json", "cuwhy check --from mine.json"},
            .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::root},
            .settings = {{"--name", "NAME", &Options::name, msg("what diff and fleet call this machine")}},
            .run = run_snapshot};
}

}  // namespace cuwhy::cli
