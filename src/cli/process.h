#pragma once

#include <span>
#include <string>
#include <vector>

/// What the system tells this process of itself.
namespace cuwhy::cli {

/// As UTF-8, without the program's name.
std::vector<std::string> own_arguments(std::span<char*> words);
/// Empty when it is not known, as the next two are.
std::string own_executable();
/// The program that started cuwhy, in small letters and without `.exe`.
std::string parent_program();
/// That of the desktop, where it is not set by variables: `ja-JP`.
std::string display_language();
void set_variable(const std::string& name, const std::string& value);

}  // namespace cuwhy::cli
