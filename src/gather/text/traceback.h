#pragma once

#include <vector>

#include "model/symptom.h"

namespace cuwhy::gather {

/// Fills in the script, the user's own frame and the extension, from the text around a failure.
void read_traceback(std::string_view above, std::string_view from_there, Symptom& symptom);

/// Only the user's own frame and script. Returns every frame of the last traceback.
std::vector<Frame> read_frames(std::string_view above, Symptom& symptom);

}  // namespace cuwhy::gather
