#include "cli/parser.h"

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/suggest.h"

namespace cuwhy::cli {
namespace {

class FlagList {
public:
    FlagList(CLI::App& app, const Message& group) : app_(&app), group_(render(group)) {}

    CLI::Option* value(const char* name, const char* kind, std::optional<std::string>& field, const Message& help) {
        const auto store = [&field](const std::string& text) { field = text; };
        return app_->add_option_function<std::string>(name, store, render(help))->type_name(kind)->group(group_);
    }
    template <class T>
    CLI::Option* value(const char* name, const char* kind, T& field, const Message& help) {
        return app_->add_option(name, field, render(help))->type_name(kind)->group(group_)->allow_extra_args(false);
    }
    CLI::Option* toggle(const char* name, bool& field, const Message& help) {
        return app_->add_flag(name, field, render(help))->group(group_);
    }

private:
    CLI::App* app_;
    std::string group_;
};

CLI::Validator one_of(const std::vector<std::string>& choices) {
    return {[choices](const std::string& text) {
                return includes(choices, text) ? ""
                                               : render(msg("\"{text}\" is not one of: {choices}",
                                                            {{"text", text}, {"choices", join(choices, ", ")}}));
            },
            ""};
}

void add_machine_flags(CLI::App& app, const std::vector<Flags>& wanted, Options& options) {
    FlagList where(app, msg("What to examine"));
    FlagList suppose(app, msg("Suppose this, in place of what is found"));
    if (includes(wanted, Flags::environment)) {
        where.value("--python", "EXE", options.python.executable, msg("this interpreter, not the shell's \"python\""));
        where.value("--env", "DIR", options.python.environment, msg("this venv or conda environment"));
        where.value("--timeout", "SECONDS", options.timeout, msg("how long to wait for the driver (20)"));
    }
    if (includes(wanted, Flags::root)) where.value("--root", "DIR", options.root, msg("a mounted or unpacked system"));
    if (includes(wanted, Flags::gpu)) {
        suppose.value("--gpu", "NAME", options.suppose.gpus, msg("such as 3090, \"GTX 1060\" or 8.6; repeatable"));
        suppose.value("--driver", "VERSION", options.suppose.driver, msg("such as 535.104.05"));
        where.value("--catalog", "DIR", options.catalog, msg("your own catalog rows (or CUWHY_CATALOG)"));
    }
    if (includes(wanted, Flags::platform)) {
        suppose.value("--python-version", "X.Y", options.suppose.python_version, msg("such as 3.12"));
        suppose.value("--os", "NAME", options.suppose.os, msg("linux, windows, wsl or macos"));
        suppose.value("--arch", "NAME", options.suppose.arch, msg("x86_64 or aarch64"));
    }
}

void add_report_flags(CLI::App& app, const std::vector<Flags>& wanted, Options& options) {
    FlagList commands(app, msg("The commands that are printed"));
    if (includes(wanted, Flags::installing) || includes(wanted, Flags::shell)) {
        commands.value("--shell", "NAME", options.shell, msg("bash, zsh, fish, powershell or cmd"))
            ->check(one_of({"bash", "zsh", "sh", "fish", "powershell", "pwsh", "cmd"}));
    }
    if (includes(wanted, Flags::installing)) {
        commands.value("--installer", "NAME", options.installer, msg("pip, uv, conda or poetry"))
            ->check(one_of({"pip", "uv", "conda", "poetry"}));
        commands.value("--torch-index", "URL", options.torch_index,
                       msg("a mirror of PyTorch's (or CUWHY_TORCH_INDEX)"));
        commands.value("--pypi-index", "URL", options.pypi_index, msg("a mirror of PyPI (or CUWHY_PYPI_INDEX)"));
        commands.value("--llama-cpp-index", "URL", options.llama_cpp_index, msg("a mirror of llama-cpp-python's"));
        commands.value("--conda-channel", "URL", options.conda_channel, msg("a mirror of conda-forge"));
    }
    FlagList report(app, msg("The report"));
    report.value("--format", "NAME", options.format, msg("text or json"))->check(one_of({"text", "json"}));
    report.toggle("--json", options.json, msg("the same as --format json"));
    report.value("--output", "FILE", options.output, msg("write it to this file"));
    if (includes(wanted, Flags::ignoring))
        report.value("--ignore", "CAUSE", options.ignored, msg("leave this cause out; repeatable"));
    report.value("--color", "WHEN", options.color, msg("auto, always or never"))
        ->check(one_of({"auto", "always", "never"}));
    report.value("--lang", "CODE", options.language, msg("en"))->check(one_of({"en"}));
    report.toggle("-v,--verbose", options.verbose, msg("show more"));
}

std::string examples_text(const std::vector<const char*>& examples) {
    std::string text = render(msg("Examples:"));
    for (const char* example : examples) text.append("\n  ").append(example);
    return text;
}

std::string general_help(const std::vector<CommandSpec>& commands) {
    std::string text = render(msg("cuwhy tells why CUDA does not work, and gives the one fix."));
    text += "\n\n" + render(msg("Usage: cuwhy [COMMAND] [OPTIONS]")) + "\n\n" + render(msg("Commands:")) + "\n";
    std::vector<const char*> examples;
    for (const auto& command : commands) {
        std::string name = command.name;
        name.resize(10, ' ');
        text += "  " + name + render(command.purpose) + "\n";
        examples.push_back(command.examples.front());
    }
    text += "\n" + examples_text(examples) + "\n\n" +
            render(msg("Each command lists its options: cuwhy check --help")) + "\n";
    return text + render(msg("Exit status: 0 no error found, 1 an error found, 2 wrong usage or bad input.")) + "\n";
}

const CommandSpec& take_command(const std::vector<CommandSpec>& commands, std::vector<std::string>& arguments) {
    std::vector<std::string> names;
    names.reserve(commands.size());
    for (const auto& command : commands) names.emplace_back(command.name);
    if (arguments.empty()) return commands.front();
    // Flags may come first: cuwhy --json pick torch.
    const auto word =
        arguments.front().starts_with('-') ? std::ranges::find_first_of(arguments, names) : arguments.begin();
    const bool is_a_value = word != arguments.begin() && word != arguments.end() &&
                            std::prev(word)->starts_with("--") && !contains(*std::prev(word), "=") &&
                            *std::prev(word) != "--json" && *std::prev(word) != "--verbose";
    if (word == arguments.end() || is_a_value) return commands.front();
    const auto name = std::ranges::find(names, *word);
    if (name == names.end())
        throw InputError(msg("unknown command \"{name}\". The commands are:", {{"name", *word}}), names);
    arguments.erase(word);
    return commands[static_cast<size_t>(name - names.begin())];
}

/// Puts in the `--` that the user left out, before the first word that is neither a flag nor a flag's value.
void mark_start_of_command(CLI::App& app, std::vector<std::string>& arguments) {
    for (auto word = arguments.begin(); word != arguments.end() && *word != "--"; ++word) {
        if (!word->starts_with('-')) {
            arguments.insert(word, "--");
            return;
        }
        const auto* option = app.get_option_no_throw(*word);
        if (option != nullptr && option->get_items_expected_min() > 0 && std::next(word) != arguments.end()) ++word;
    }
}

[[noreturn]] void reject_extra(const CLI::App& app, const std::string& word) {
    std::vector<std::string> flags;
    for (const auto* option : app.get_options()) flags.push_back(option->get_name());
    const auto similar = word.starts_with('-') ? similar_words(before(word, "="), flags) : std::vector<std::string>{};
    if (!similar.empty())
        throw InputError(
            msg("unknown option {word}. Did you mean {other}?", {{"word", word}, {"other", similar.front()}}));
    throw InputError(
        word.starts_with('-')
            ? msg("unknown option {word}. See: {program} --help", {{"word", word}, {"program", app.get_name()}})
            : msg("unexpected word \"{word}\". Put quotes around a value that has spaces: --gpu \"RTX 3090\"",
                  {{"word", word}}));
}

}  // namespace

Invocation parse_command_line(const std::vector<CommandSpec>& commands, std::vector<std::string> arguments) {
    const std::string first = arguments.empty() ? "" : arguments.front();
    if (first == "--version" || first == "-V") return {.text = "cuwhy " CUWHY_VERSION "\n"};
    if (first == "help" && arguments.size() > 1) arguments = {arguments[1], "--help"};
    if (first == "--help" || first == "-h" || arguments == std::vector<std::string>{"help"})
        return {.text = general_help(commands)};

    Invocation invocation{.command = &take_command(commands, arguments)};
    const CommandSpec& command = *invocation.command;
    Options& options = invocation.options;
    CLI::App app(render(command.purpose), std::string("cuwhy ") + command.name);
    app.footer(examples_text(command.examples));
    app.allow_extras();

    if (command.argument_name != nullptr)
        app.add_option(command.argument_name, options.arguments, render(command.argument_help))->type_name("");
    for (const auto& toggle : command.switches) app.add_flag(toggle.name, options.*toggle.field, render(toggle.help));
    for (const auto& setting : command.settings)
        FlagList(app, msg("Options")).value(setting.name, setting.kind, options.*setting.field, setting.help);
    add_machine_flags(app, command.flags, options);
    add_report_flags(app, command.flags, options);
    if (command.takes_a_command) mark_start_of_command(app, arguments);
    // CLI11 would read brackets and commas in these as a list.
    const auto dashes = std::ranges::find(arguments, "--");
    const std::vector<std::string> theirs(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
    if (command.argument_name != nullptr) arguments.erase(dashes, arguments.end());
    try {
        std::ranges::reverse(arguments);
        app.parse(arguments);
        append(options.arguments, theirs);
    } catch (const CLI::CallForHelp&) {
        return {.text = app.help()};
    } catch (const CLI::ParseError& error) {
        throw InputError(verbatim(error.what()));
    }
    for (const auto& word : app.remaining()) {
        if (word != "--") reject_extra(app, word);
    }
    return invocation;
}

}  // namespace cuwhy::cli
