#pragma once

#include "host/host.h"
#include "model/facts.h"

/// Signs that a job ran on another machine or in a container, so that this machine's facts are not its own.
namespace cuwhy::gather {

/// The command is `srun`, `ssh`, `docker` or their kin, or is a shell script that calls one.
bool starts_elsewhere(const Host& host, const std::vector<std::string>& command);

/// A launcher's last words name another host than this one.
bool was_printed_elsewhere(const Host& host, const Facts& text);

}  // namespace cuwhy::gather
