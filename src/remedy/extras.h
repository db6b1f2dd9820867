#pragma once

#include "remedy/installers.h"

namespace cuwhy::remedy {

/// Where the extras of an order go.
struct Destination {
    Installer installer = Installer::pip;
    std::string python;
    /// The folder of the uv or Poetry project that owns the environment.
    std::optional<std::string> project;
    bool user_site = false;
    bool lacks_pip = false;
};

/// What a package that is compiled without isolation expects to find.
Words build_requirements();

/// The commands that follow those for PyTorch, if the order has it.
Commands extra_commands(const Order& order, const Situation& situation, const Destination& destination);

/// Installs from PyPI after the removal of packages that share its files. Nothing is removed before all is downloaded.
Commands replacing_commands(const Words& requirements, const Words& removals, const Destination& destination);

/// What is installed and shares files with this package, or would be taken in its place.
Words rivals_of(const std::string& package, int cuda_major, const Facts& facts);

}  // namespace cuwhy::remedy
