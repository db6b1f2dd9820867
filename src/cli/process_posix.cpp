#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/posix.h"
#include "base/text.h"
#include "cli/process.h"
#include "host/host.h"

namespace cuwhy::cli {

std::vector<std::string> own_arguments(std::span<char*> words) {
    return {words.begin() + (words.empty() ? 0 : 1), words.end()};
}

std::string own_executable() {
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::string parent_program() {
    std::string name;
    std::getline(std::ifstream("/proc/" + std::to_string(getppid()) + "/comm"), name);
    return name;
}

std::string variables_of_caller() {
    const auto host = live_host();
    std::string variables;
    for (auto folder = "/proc/" + std::to_string(getppid());;) {
        const auto its_own = host->read(folder + "/environ");
        if (!its_own) return "";
        variables += *its_own;
        const auto status = host->text_of(folder + "/status");
        if (!includes(std::array{"sh", "uv", "uvx"}, value_of(status, "Name", ':').value_or(""))) return variables;
        folder = "/proc/" + std::string(value_of(status, "PPid", ':').value_or("0"));
    }
}

void start_again() {
    const auto line = live_host()->read("/proc/self/cmdline").value_or();
    const auto words = split(line, '\0');
    if (words.size() < 2) return;
    std::vector<std::string> command(words.begin(), words.end() - 1);
    command.front() = own_executable();
    execute(std::move(command));
}

std::string display_language() { return ""; }

void set_variable(const std::string& name, const std::string& value) { setenv(name.c_str(), value.c_str(), 1); }

}  // namespace cuwhy::cli
