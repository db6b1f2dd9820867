#include "base/text.h"
#include "catalog/catalog.h"
#include "cli/command.h"
#include "cli/flags.h"

namespace cuwhy::cli {
namespace {

using Words = std::vector<std::string>;

/// What can follow a command or a flag. Where nothing is listed, the shell offers files.
struct Completions {
    Words commands;
    std::map<std::string, Words> flags;
    std::map<std::string, Words> values;
};

Completions all_completions() {
    Words causes;
    const catalog::Catalog built_in;
    for (const auto& cause : built_in.causes.all()) causes.emplace_back(cause.id);
    Completions all{.values = {{"doc", causes}, {"--ignore", causes}, {"completions", completion_kinds()}}};
    Options unused;
    for (const auto& command : all_commands()) {
        all.commands.emplace_back(command.name);
        all.flags[command.name] = {"--help"};
        for (const auto& flag : flags_of(command, unused)) {
            all.flags[command.name].push_back(flag.long_name());
            if (!flag.choices.empty()) all.values[flag.long_name()] = flag.choices;
        }
    }
    return all;
}

/// One `row` for each entry, with KEY and WORDS filled in.
std::string rows_of(const std::map<std::string, Words>& table, std::string_view row) {
    std::string text;
    for (const auto& [key, list] : table) text += replace_all(replace_all(row, "KEY", key), "WORDS", join(list, " "));
    return text;
}

/// Sets `offered` from `command`, `previous`, `current` and `position`. bash and zsh read it alike.
std::string shell_choice(const Completions& all) {
    constexpr std::string_view kCase = "            KEY) offered='WORDS' ;;\n";
    return "    if [[ $current == -* ]]; then\n        case ${command/#-*/check} in\n" + rows_of(all.flags, kCase) +
           "        esac\n    elif ((position == 1)); then\n        offered='" + join(all.commands, " ") +
           "'\n    else\n        case $previous in\n" + rows_of(all.values, kCase) + "        esac\n    fi\n";
}

std::string bash_script(const Completions& all) {
    return "_cuwhy() {\n    local command=${COMP_WORDS[1]} current=$2 previous=$3 position=$COMP_CWORD offered\n" +
           shell_choice(all) +
           "    COMPREPLY=($(compgen -W \"$offered\" -- \"$current\"))\n}\ncomplete -o default -F _cuwhy cuwhy\n";
}

std::string zsh_script(const Completions& all) {
    return "#compdef cuwhy\n_cuwhy() {\n"
           "    local command=$words[2] current=$words[CURRENT] previous=$words[CURRENT-1] position=$((CURRENT-1)) "
           "offered\n" +
           shell_choice(all) +
           "    if [[ -n $offered ]]; then compadd -- ${=offered}; else _files; fi\n}\n"
           "if [[ $funcstack[1] == _cuwhy ]]; then _cuwhy \"$@\"; else compdef _cuwhy cuwhy; fi\n";
}

std::string fish_script(const Completions& all) {
    const auto described = [](const Message& help) {
        return " -d " + report::quoted(render(help), report::Shell::fish) + "\n";
    };
    std::string text;
    Options unused;
    for (const auto& command : all_commands()) {
        const std::string name = command.name;
        text += "complete -c cuwhy -f -n __fish_is_first_arg -a " + name + described(command.purpose);
        const auto start = "complete -c cuwhy -n '__fish_seen_subcommand_from " + name +
                           (name == all.commands.front() ? "; or __fish_use_subcommand'" : "'");
        const auto values = [&](const std::string& key) {
            return all.values.contains(key) ? " -f -a '" + join(all.values.at(key), " ") + "'" : "";
        };
        if (all.values.contains(name)) text += start + values(name) + "\n";
        for (const auto& flag : flags_of(command, unused))
            text += start + " -l " + flag.long_name().substr(2) + (flag.kind.empty() ? "" : " -r") +
                    values(flag.long_name()) + described(flag.help);
    }
    return text;
}

std::string powershell_script(const Completions& all) {
    constexpr std::string_view kEntry = "        'KEY' = 'WORDS'\n";
    return "Register-ArgumentCompleter -Native -CommandName cuwhy -ScriptBlock {\n    param($current, $line, $cursor)\n"
           "    $flags = @{\n" +
           rows_of(all.flags, kEntry) + "    }\n    $values = @{\n" + rows_of(all.values, kEntry) +
           "    }\n    $before = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | "
           "ForEach-Object { \"$_\" })\n"
           "    $command = if ($before.Count -gt 1 -and $flags[$before[1]]) { $before[1] } else { 'check' }\n"
           "    $offered = if ($current -like '-*') { $flags[$command] }\n"
           "        elseif ($before.Count -eq 1) { '" +
           join(all.commands, " ") +
           "' }\n"
           "        else { $values[$before[-1]] }\n"
           "    -split $offered | Where-Object { $_.StartsWith($current) }\n}\n";
}

}  // namespace

Words completion_kinds() { return {"bash", "zsh", "fish", "powershell", "man"}; }

int run_completions(const Session& session) {
    const auto& arguments = session.options().arguments;
    const auto kind = arguments.size() == 1 ? arguments.front() : "";
    if (!includes(completion_kinds(), kind)) throw InputError(msg("name one of these:"), completion_kinds());
    const std::map<std::string, std::string (*)(const Completions&)> scripts{
        {"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}, {"powershell", powershell_script}};
    session.write(kind == "man" ? man_page() : scripts.at(kind)(all_completions()), Stream::out);
    return kNoError;
}

}  // namespace cuwhy::cli
