#pragma once

#include "diagnose/diagnose.h"

/// The commands that several fixes are made of.
namespace cuwhy::diagnose {

/// `PYTHON -m pip VERB`, or `uv pip VERB --python PYTHON`. With no `python`, it is the shell's.
std::vector<std::string> pip_words(Installer installer, const std::string& python, const std::string& verb);
/// Makes the installer ask this index for what it has, whatever its settings name.
std::vector<std::string> index_words(Installer installer, const std::string& address);

/// Has conda make an environment in a new folder. It would wipe one that is there, so a name that is taken stops this.
std::vector<Command> create_with_conda(const std::string& tool, const std::string& folder,
                                       std::vector<std::string> packages);

/// On Linux.
Command as_root(std::vector<std::string> words);

/// Shows programs only these GPUs.
Fix show_only(const std::vector<std::string>& devices, Message summary);

}  // namespace cuwhy::diagnose
