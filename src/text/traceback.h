#pragma once

#include <vector>

#include "model/symptom.h"

namespace cuwhy::text {

/// Fills in the script, the user's own frame and the extension, from the text around a failure.
void read_traceback(std::string_view above, std::string_view from_there, Symptom& symptom);

/// Only the user's own frame and script. Returns every frame of the last traceback.
std::vector<Frame> read_frames(std::string_view above, Symptom& symptom);

/// Whether what follows this start of a line is only shown as context, as IPython and rich show the numbered lines
/// around a frame. Such code was never run, and such a message never printed.
bool is_in_source_code(std::string_view start_of_line);

}  // namespace cuwhy::text
