#pragma once

#include "host/host.h"
#include "model/python.h"

namespace cuwhy::gather {

/// Where an interpreter's files are, worked out as Python's own start-up does it.
struct Installation {
    Python python;
    /// The installation that a venv was made from; otherwise the same as the prefix.
    std::string base_prefix;
    /// `python3.13t`
    std::string library_name;
    /// The folder of the standard library; empty when it is not there.
    std::string standard_library;
    /// False for a venv that is cut off from its base's packages, and so from the user's too.
    bool sees_base_packages = true;
    /// False under PYTHONNOUSERSITE.
    bool allows_user_site = true;
    /// The prefix of the environment that `uv run --with` has laid this one over.
    std::string underlying_prefix;
    // The rest is for Windows.
    /// Empty where it has none.
    std::string user_site;
    /// An embedded Python takes its search path from this `._pth` file alone.
    std::string path_file;
    /// Windows gives the Store's programs no DLL from PATH.
    bool is_from_store = false;
};

/// Whether the files around it show it to be a Python, and not a wrapper that starts one.
bool is_interpreter(const Host& host, const std::string& executable);

/// `uv run --with` lays a passing environment over the user's. A fix belongs in the user's, so that is the one which is
/// read, unless the passing one has a framework of its own.
Installation read_installation(const Host& host, const std::string& executable);

}  // namespace cuwhy::gather
