#pragma once

#include "act/run.h"
#include "model/finding.h"

namespace cuwhy::act {

/// Runs an installer's commands in order, with their output on standard error, up to the first that fails. The word
/// `download_folder` stands for a new folder under `scratch`, which is gone afterwards.
Ending install(const std::vector<Command>& commands, const std::string& download_folder, const std::string& scratch);

}  // namespace cuwhy::act
