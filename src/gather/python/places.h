#pragma once

#include "host/host.h"

/// The folders in which tools keep the environments that they make. They need not exist.
namespace cuwhy::gather {

/// The user's home folder. A tree does not say whose it is, so it has all its users'.
std::vector<std::string> homes_of(const Host& host);

/// `name` in each home's folder for programs' data, by the custom of this system.
std::vector<std::string> data_folders(const Host& host, std::string_view name);

std::vector<std::string> conda_prefixes(const Host& host);
std::vector<std::string> poetry_stores(const Host& host);

/// The active one, and those of conda, pyenv, uv, Poetry, Pipenv, pipx and virtualenvwrapper.
std::vector<std::string> managed_prefixes(const Host& host);

}  // namespace cuwhy::gather
