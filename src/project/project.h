#pragma once

#include "host/host.h"
#include "model/project.h"

namespace cuwhy::project {

/// Reads these files, and the project files in these folders. Throws InputError, with file and line, for bad syntax.
ProjectFiles read_project(const Host& host, const std::vector<std::string>& paths);

}  // namespace cuwhy::project
