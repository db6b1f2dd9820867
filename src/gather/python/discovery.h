#pragma once

#include "host/host.h"
#include "model/facts.h"

/// Where people keep their Pythons. Nothing that is found here is ever run.
namespace cuwhy::gather {

struct FoundPython {
    std::string executable;
    /// What else knows it: `VS Code`, `Jupyter: NAME`.
    std::vector<std::string> roles;
    /// Those that a Jupyter kernel is started with, beside the shell's.
    Variables variables;
};
using FoundPythons = std::vector<FoundPython>;

/// Equal for two names of one environment.
std::string identity_of_python(const Host& host, const std::string& executable);

/// The folder's own environments, the likeliest first. It looks only where they are by custom, or where a file says.
FoundPythons pythons_of_project(const Host& host, const std::string& folder);

/// Those of the working folder, any there with `env` in its name, and the kernels whose Python is inside it.
FoundPythons pythons_of_working_folder(const Host& host);

/// The environments in this folder and the few levels below it. `unread` says so if there was too much to look at.
FoundPythons pythons_below(const Host& host, const std::string& folder, std::vector<Unknown>& unread);

/// Those on PATH, and those that conda, pyenv, uv, Poetry and the like keep. One may be listed twice.
std::vector<std::string> installed_pythons(const Host& host);

/// All of these and every kernel, each once.
FoundPythons all_pythons(const Host& host, std::vector<Unknown>& unread);

}  // namespace cuwhy::gather
