#include "lint/lint.h"

#include "base/text.h"
#include "cli/command.h"
#include "project/project.h"

namespace cuwhy::cli {
namespace {

/// Flags come before the project's settings. A mistake in those is told with their line.
Options with_settings(Options options, const ProjectSettings& settings, const Session& session) {
    try {
        for (const auto& id : settings.ignored) require_known_cause(id);
        text::suppose({.gpus = settings.gpus, .driver = settings.driver}, session.catalog());
    } catch (const InputError& error) {
        throw InputError(at_line(settings.place.value_or(Location{}), error.message()), error.choices());
    }
    if (!options.suppose.driver) options.suppose.driver = settings.driver;
    if (options.suppose.gpus.empty()) options.suppose.gpus = settings.gpus;
    append(options.ignored, settings.ignored);
    return options;
}

int run_lint(const Session& typed) {
    const auto& paths = typed.options().arguments;
    const auto files = project::read_project(typed.host(), paths.empty() ? std::vector<std::string>{"."} : paths);
    const Session session(with_settings(typed.options(), files.settings, typed));
    auto request = session.request();
    request.want_cuda_libraries = false;
    Facts machine = merge(session.supposed(), session.read_machine(request));
    // What is installed here is not what the files install.
    machine.packages = {};
    machine.toolkits.clear();
    auto [findings, answer] = lint::judge(files, machine, session.catalog(), session.preferences());
    machine.unread = answer.unknown;
    machine.linking = {};
    return session.deliver({std::move(findings), std::move(machine), std::move(answer)});
}

}  // namespace

CommandSpec lint_command() {
    return {.name = "lint",
            .purpose = msg("Will this project's files install a build that works?"),
            .examples = {"cuwhy lint", "cuwhy lint requirements.txt Dockerfile --gpu 5090 --driver 570"},
            .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::root, Flags::from, Flags::installing,
                      Flags::ignoring},
            .argument_name = "PATH",
            .argument_help = msg("project files or folders; this folder by default"),
            .run = run_lint};
}

}  // namespace cuwhy::cli
