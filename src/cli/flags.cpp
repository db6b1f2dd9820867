#include "cli/flags.h"

#include "base/text.h"
#include "cli/language.h"

namespace cuwhy::cli {
namespace {

FlagGroup own_flags(const CommandSpec& command, Options& options) {
    FlagGroup group{msg("Options")};
    for (const auto& toggle : command.switches)
        group.flags.push_back({toggle.name, "", &(options.*toggle.field), toggle.help});
    for (const auto& setting : command.settings)
        group.flags.push_back({setting.name, setting.kind, &(options.*setting.field), setting.help});
    return group;
}

FlagGroup place_flags(const CommandSpec& command, Options& options) {
    FlagGroup group{msg("What to examine")};
    if (includes(command.flags, Flags::environment)) {
        group.flags = {
            {"--python", "EXE", &options.python.executable, msg("this interpreter, not the shell's \"python\"")},
            {"--env", "DIR", &options.python.environment, msg("this venv or conda environment")},
            {"--timeout", "SECONDS", &options.timeout, msg("how long to wait for the driver (20)")}};
    }
    if (includes(command.flags, Flags::root))
        group.flags.push_back({"--root", "DIR", &options.root, msg("a mounted or unpacked system")});
    if (includes(command.flags, Flags::from))
        group.flags.push_back({"--from", "FILE", &options.from, msg("a snapshot, in the place of this machine")});
    if (includes(command.flags, Flags::gpu))
        group.flags.push_back({"--catalog", "DIR", &options.catalog, msg("your own catalog rows (or CUWHY_CATALOG)")});
    return group;
}

FlagGroup supposing_flags(const CommandSpec& command, text::Suppositions& suppose) {
    FlagGroup group{msg("Suppose this, in place of what is found")};
    if (includes(command.flags, Flags::gpu)) {
        group.flags = {{"--gpu", "NAME", &suppose.gpus, msg("such as 3090, \"GTX 1060\" or 8.6; repeatable")},
                       {"--driver", "VERSION", &suppose.driver, msg("such as 535.104.05")}};
    }
    if (includes(command.flags, Flags::platform)) {
        append(group.flags, {{"--python-version", "X.Y", &suppose.python_version, msg("such as 3.12")},
                             {"--os", "NAME", &suppose.os, msg("linux, windows, wsl or macos")},
                             {"--arch", "NAME", &suppose.arch, msg("x86_64 or aarch64")}});
    }
    return group;
}

FlagGroup command_flags(const CommandSpec& command, Options& options) {
    FlagGroup group{msg("The commands that are printed")};
    if (includes(command.flags, Flags::installing) || includes(command.flags, Flags::shell)) {
        group.flags.push_back({"--shell",
                               "NAME",
                               &options.shell,
                               msg("bash, zsh, fish, powershell or cmd"),
                               {"bash", "zsh", "sh", "fish", "powershell", "pwsh", "cmd"}});
    }
    if (includes(command.flags, Flags::installing)) {
        append(group.flags,
               {{"--installer",
                 "NAME",
                 &options.installer,
                 msg("pip, uv, conda or poetry"),
                 {"pip", "uv", "conda", "poetry"}},
                {"--torch-index", "URL", &options.torch_index, msg("a mirror of PyTorch's (or CUWHY_TORCH_INDEX)")},
                {"--pypi-index", "URL", &options.pypi_index, msg("a mirror of PyPI (or CUWHY_PYPI_INDEX)")},
                {"--llama-cpp-index", "URL", &options.llama_cpp_index, msg("a mirror of llama-cpp-python's")},
                {"--conda-channel", "URL", &options.conda_channel, msg("a mirror of conda-forge")}});
    }
    return group;
}

FlagGroup report_flags(const CommandSpec& command, Options& options) {
    FlagGroup group{msg("The report"),
                    {{"--format",
                      "NAME",
                      &options.format,
                      msg("text, json, markdown or html"),
                      {"text", "json", "markdown", "html"}},
                     {"--json", "", &options.json, msg("the same as --format json")},
                     {"--output", "FILE", &options.output, msg("write it to this file")},
                     {"--no-redact", "", &options.no_redact, msg("keep names and paths in what is made to share")}}};
    if (includes(command.flags, Flags::ignoring))
        group.flags.push_back({"--ignore", "CAUSE", &options.ignored, msg("leave this cause out; repeatable")});
    append(group.flags, {{"--color", "WHEN", &options.color, msg("auto, always or never"), {"auto", "always", "never"}},
                         {"--lang", "CODE", &options.language,
                          msg("{codes}; by default, that of your system", {{"codes", join(language_codes(), ", ")}}),
                          language_codes()},
                         {"-v,--verbose", "", &options.verbose, msg("show more")}});
    return group;
}

}  // namespace

std::vector<FlagGroup> flag_groups(const CommandSpec& command, Options& options) {
    std::vector groups{own_flags(command, options), place_flags(command, options),
                       supposing_flags(command, options.suppose), command_flags(command, options),
                       report_flags(command, options)};
    std::erase_if(groups, [](const FlagGroup& group) { return group.flags.empty(); });
    return groups;
}

std::vector<Flag> flags_of(const CommandSpec& command, Options& options) {
    std::vector<Flag> flags;
    for (auto& group : flag_groups(command, options)) append(flags, std::move(group.flags));
    return flags;
}

}  // namespace cuwhy::cli
