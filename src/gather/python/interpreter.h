#pragma once

#include "host/host.h"

namespace cuwhy::gather {

/// Which Python to examine. With neither, it is the one that this shell would run.
struct PythonChoice {
    std::optional<std::string> executable;
    std::optional<std::string> environment;
    /// One that a file, a text or a process names. It is read as it stands, and never run.
    std::optional<std::string> found;
    /// Whether to look for the other Pythons that the user may have meant.
    bool wants_neighbours = true;
};

/// The interpreter itself, behind any shim. Throws InputError when the one that was named is not there.
Fact<std::string> find_interpreter(const Host& host, const PythonChoice& choice);

/// The program that a pyenv shim stands for here; any other program stands for itself.
std::optional<std::string> behind_pyenv_shim(const Host& host, const std::string& program);

/// From a script's first line or, where the path is long or has spaces, the `exec` on its second.
std::optional<std::string> interpreter_of_script(const Host& host, const std::string& script);

/// The Python that a command is, or is a script of, as `torchrun` and `pip` are.
std::optional<std::string> interpreter_of_command(const Host& host, const std::string& program);

/// The interpreter of a venv or a conda prefix.
std::optional<std::string> interpreter_in(const Host& host, const std::string& prefix);

}  // namespace cuwhy::gather
