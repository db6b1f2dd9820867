#include "gather/launch.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/python/discovery.h"
#include "gather/python/installation.h"
#include "gather/python/interpreter.h"
#include "gather/python/places.h"

namespace cuwhy::gather {
namespace {

using Words = std::vector<std::string>;

std::string program_name(std::string_view word) { return std::string(before(path::filename(word), ".exe")); }

/// Without what only stands before a command: `sudo -E`, `env NAME=value`, `timeout 60`.
Words own_words(Words command) {
    constexpr std::array kWrappers{"sudo",   "env",  "time", "timeout", "nice", "nohup",
                                   "stdbuf", "exec", "then", "do",      "else", "if"};
    command.erase(command.begin(), std::ranges::find_if(command, [&](std::string_view word) {
                      return !word.empty() && !includes(kWrappers, program_name(word)) && !contains(word, "=") &&
                             !word.starts_with('-') && !is_digit(word.front());
                  }));
    return command;
}

/// Empty when the command is no shell and no shell's script.
std::string script_of(const Host& host, const Words& command) {
    constexpr size_t kLongestScript = 1U << 16U;
    const auto is_a_shell = [](std::string_view word) {
        return includes(std::array{"sh", "bash", "dash", "zsh"}, program_name(word));
    };
    if (is_a_shell(command.front())) {
        const auto word =
            std::find_if(command.begin() + 1, command.end(), [](const auto& one) { return !one.starts_with('-'); });
        if (word == command.end()) return "";
        return std::prev(word)->starts_with('-') && std::prev(word)->ends_with('c')
                   ? *word
                   : host.start_of(*word, kLongestScript);
    }
    const auto programs = host.programs(command.front());
    auto script = programs.empty() ? "" : host.start_of(programs.front(), kLongestScript);
    return script.starts_with("#!") && std::ranges::any_of(words(before(script, "\n"), "#! "), is_a_shell) ? script
                                                                                                           : "";
}

/// The command itself, and then those of its script. None is empty.
std::vector<Words> commands_in(const Host& host, const Words& command) {
    std::vector<Words> commands{own_words(command)};
    const auto script = commands.front().empty() ? "" : script_of(host, commands.front());
    for (const auto line : words(script, "\n")) {
        // A message may name anything.
        for (const auto part : words(before(before(line, "#"), "echo "), ";&|(")) {
            const auto pieces = words(part, " \t\r\"'");
            commands.push_back(own_words({pieces.begin(), pieces.end()}));
        }
    }
    std::erase(commands, Words{});
    return commands;
}

bool is_remote_launch(const Words& command) {
    constexpr std::array kLaunchers{"srun",    "sbatch",    "salloc",         "qsub",         "qrsh",        "bsub",
                                    "jsrun",   "ssh",       "pdsh",           "clush",        "docker",      "podman",
                                    "nerdctl", "kubectl",   "enroot",         "apptainer",    "singularity", "wsl",
                                    "lxc",     "distrobox", "docker-compose", "nvidia-docker"};
    const auto name = program_name(command.front());
    const auto names_hosts = [](std::string_view word) {
        return word == "-H" || word.starts_with("--host") || word.starts_with("-host") ||
               word.ends_with("-machinefile");
    };
    return includes(kLaunchers, name) ||
           (includes(std::array{"mpirun", "mpiexec", "deepspeed"}, name) && std::ranges::any_of(command, names_hosts));
}

/// The environment that a command activates, or runs another in.
std::optional<std::string> python_chosen_by(const Host& host, const Words& command) {
    if (command.size() < 2) return std::nullopt;
    const auto name = program_name(command.front());
    const auto& verb = command[1];
    if ((name == "source" || name == ".") && verb.ends_with("/bin/activate"))
        return interpreter_in(host, host.absolute(path::parent(path::parent(verb))));
    if (includes(std::array{"uv", "poetry", "pixi"}, name) && verb == "run") {
        const auto own = pythons_of_project(host, host.working_folder());
        return own.size() == 1 ? std::optional(own.front().executable) : std::nullopt;
    }
    if (!includes(std::array{"conda", "mamba", "micromamba"}, name) || (verb != "run" && verb != "activate"))
        return std::nullopt;
    const auto named =
        std::find_if(command.begin() + 2, command.end(), [](const auto& word) { return !word.starts_with('-'); });
    if (named == command.end()) return std::nullopt;
    const auto prefixes = conda_prefixes(host);
    const auto prefix = std::ranges::find(prefixes, *named, [](const std::string& one) { return path::filename(one); });
    return interpreter_in(host, prefix == prefixes.end() ? host.absolute(*named) : *prefix);
}

}  // namespace

bool starts_elsewhere(const Host& host, const std::vector<std::string>& command) {
    return std::ranges::any_of(commands_in(host, command), is_remote_launch);
}

bool starts_container_here(const Host& host, const std::vector<std::string>& command) {
    auto launches = commands_in(host, command);
    std::erase_if(launches, std::not_fn(is_remote_launch));
    return !launches.empty() && std::ranges::all_of(launches, [](const Words& one) {
        constexpr std::array kEngines{"docker",  "docker-compose", "nvidia-docker", "podman",
                                      "nerdctl", "apptainer",      "singularity"};
        const bool names_another = one.size() > 1 && includes(std::array{"-H", "--host", "-c", "--context", "-r",
                                                                         "--remote", "--url", "--connection"},
                                                              before(one[1], "="));
        return includes(kEngines, program_name(one.front())) && !names_another;
    });
}

std::optional<std::string> python_of_launch(const Host& host, const std::vector<std::string>& command) {
    const auto commands = commands_in(host, command);
    for (const auto& one : commands) {
        // In a script, a bare name is looked for on a PATH that the script may have changed.
        const bool is_certain = &one == &commands.front() || !path::is_bare_name(one.front());
        auto python = is_certain ? interpreter_of_command(host, one.front()) : std::nullopt;
        if (!python) python = python_chosen_by(host, one);
        if (python && is_interpreter(host, *python)) return python;
    }
    return std::nullopt;
}

bool was_printed_elsewhere(const Host& host, const Facts& text) {
    const auto own = lower(host.text_of("/proc/sys/kernel/hostname"));
    return std::ranges::any_of(text.symptoms, [&](const Symptom& symptom) {
        const auto node = lower(symptom.value("node"));
        return symptom.id == "ran-on-node" && node != "localhost" && before(node, ".") != before(trim(own), ".");
    });
}

}  // namespace cuwhy::gather
