#pragma once

#include <memory>
#include <vector>

#include "model/symptom.h"

namespace re2 {
class RE2;
}

namespace cuwhy::text {

/// Finds the packages that have kernels of their own. Its pattern is compiled when it is first needed.
class ExtensionFinder {
public:
    explicit ExtensionFinder(std::string pattern) : pattern_(std::move(pattern)) {}
    std::string last_in(std::string_view text);

private:
    std::string pattern_;
    std::shared_ptr<re2::RE2> compiled_;
};

/// It is no file of the user's own.
bool is_library(std::string_view file);

/// Fills in the script, the user's own frame and the extension, from the text around a failure.
void read_traceback(std::string_view above, std::string_view from_there, ExtensionFinder& extensions, Symptom& symptom);

/// Only the user's own frame and script. Returns every frame of the last traceback.
std::vector<Frame> read_frames(std::string_view above, Symptom& symptom);

}  // namespace cuwhy::text
