#pragma once

#include <functional>

#include "host/host.h"
#include "model/answers.h"

namespace cuwhy::files {

/// Called often, with the share of the work that is done and the file in hand.
using Progress = std::function<void(double done, const std::string& path)>;

/// The GPU code in files, wheels and folders. A path that cannot be read is an InputError; a damaged file inside a
/// folder or a wheel is listed as unread, and the rest go on.
ScanAnswer scan(const Host& host, const std::vector<std::string>& paths, bool deep, const Progress& progress);

}  // namespace cuwhy::files
