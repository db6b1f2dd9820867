#pragma once

#include "gather/python/installation.h"

/// How Python is laid out on Windows: python.org's, the Store's, conda's and the embedded one.
namespace cuwhy::gather {

/// `3.12`, for a python.exe that is an interpreter itself. Nothing for a venv's, a launcher or the Store's advert.
std::optional<Version> windows_series(const Host& host, const std::string& executable);

/// Fills in the base and the folders that follow from it. `home` and `stated` are a venv's.
void find_windows_base(const Host& host, const std::string& home, const std::optional<Version>& stated,
                       Installation& found);

/// Those that the `py` launcher knows, with the one that it takes by default first.
std::vector<std::string> registered_pythons(const Host& host);

/// The Python of a portable program, such as ComfyUI, in whose folder the user is.
std::optional<std::string> portable_python(const Host& host);

}  // namespace cuwhy::gather
