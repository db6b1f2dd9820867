#include "gather/elsewhere.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::gather {
namespace {

using Words = std::vector<std::string_view>;

std::string program_name(std::string_view word) {
    return std::string(before(path::filename(trim(word, "\"'")), ".exe"));
}

/// Without what only stands before a command: `sudo -E`, `env NAME=value`, `timeout 60`.
Words own_words(Words command) {
    constexpr std::array kWrappers{"sudo", "env",  "time", "timeout", "nice", "nohup", "stdbuf",
                                   "exec", "then", "do",   "else",    "if",   "!",     "command"};
    command.erase(command.begin(), std::ranges::find_if(command, [&](std::string_view word) {
                      return !word.empty() && !includes(kWrappers, program_name(word)) && !contains(word, "=") &&
                             !word.starts_with('-') && !is_digit(word.front());
                  }));
    return command;
}

bool is_remote_launch(const Words& command) {
    constexpr std::array kLaunchers{"srun",    "sbatch",    "salloc",         "qsub",         "qrsh",        "bsub",
                                    "jsrun",   "ssh",       "pdsh",           "clush",        "docker",      "podman",
                                    "nerdctl", "kubectl",   "enroot",         "apptainer",    "singularity", "wsl",
                                    "lxc",     "distrobox", "docker-compose", "nvidia-docker"};
    if (command.empty()) return false;
    const auto name = program_name(command.front());
    const auto names_hosts = [](std::string_view word) {
        return word == "-H" || word.starts_with("--host") || word.starts_with("-host") ||
               word.ends_with("-machinefile");
    };
    return includes(kLaunchers, name) ||
           (includes(std::array{"mpirun", "mpiexec", "deepspeed"}, name) && std::ranges::any_of(command, names_hosts));
}

bool has_remote_launch(std::string_view script) {
    return std::ranges::any_of(words(script, "\n"), [](std::string_view line) {
        // What is quoted is a message, more often than a command.
        const auto commands = words(before(before(line, "#"), "echo "), ";&|(");
        return std::ranges::any_of(commands,
                                   [](std::string_view one) { return is_remote_launch(own_words(words(one))); });
    });
}

}  // namespace

bool starts_elsewhere(const Host& host, const std::vector<std::string>& command) {
    constexpr size_t kLongestScript = 1U << 16U;
    const auto own = own_words({command.begin(), command.end()});
    if (own.empty() || is_remote_launch(own)) return !own.empty();
    if (includes(std::array{"sh", "bash", "dash", "zsh"}, program_name(own.front()))) {
        const auto script =
            std::ranges::find_if(own.begin() + 1, own.end(), [](auto word) { return !word.starts_with('-'); });
        return script != own.end() &&
               has_remote_launch(std::prev(script)->starts_with('-') && std::prev(script)->ends_with('c')
                                     ? std::string(*script)
                                     : host.start_of(std::string(*script), kLongestScript));
    }
    const auto programs = host.programs(own.front());
    const auto script = programs.empty() ? "" : host.start_of(programs.front(), kLongestScript);
    return script.starts_with("#!") && contains(before(script, "\n"), "sh") &&
           !contains(before(script, "\n"), "python") && has_remote_launch(script);
}

bool was_printed_elsewhere(const Host& host, const Facts& text) {
    const auto own = lower(host.text_of("/proc/sys/kernel/hostname"));
    return std::ranges::any_of(text.symptoms, [&](const Symptom& symptom) {
        const auto node = lower(symptom.value("node"));
        return symptom.id == "ran-on-node" && node != "localhost" && before(node, ".") != before(trim(own), ".");
    });
}

}  // namespace cuwhy::gather
