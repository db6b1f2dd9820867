#pragma once

#include "host/host.h"
#include "model/facts.h"

/// Where a job ran, and with which Python. A shell script is read for the commands in it, and nothing is expanded.
namespace cuwhy::gather {

/// The command is, or calls, `srun`, `ssh`, `docker` or one of their kin.
bool starts_elsewhere(const Host& host, const std::vector<std::string>& command);

/// It is, or calls, a container engine, and nothing that starts it on another machine.
bool starts_container_here(const Host& host, const std::vector<std::string>& command);

/// The Python that the command is, activates, or has `uv run` or `conda run` start.
std::optional<std::string> python_of_launch(const Host& host, const std::vector<std::string>& command);

/// A launcher's last words name another host than this one.
bool was_printed_elsewhere(const Host& host, const Facts& text);

}  // namespace cuwhy::gather
