#pragma once

#include "base/version.h"
#include "host/host.h"

namespace cuwhy::files {

/// The first version that follows `marker` in a file, text or binary.
Fact<Version> version_after(const Host& host, const std::string& path, std::string_view marker);

}  // namespace cuwhy::files
