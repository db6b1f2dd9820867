#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "cli/process.h"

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

std::string display_language() { return ""; }

void set_variable(const std::string& name, const std::string& value) { setenv(name.c_str(), value.c_str(), 1); }

}  // namespace cuwhy::cli
