#pragma once

#include "diagnose/diagnose.h"
#include "model/stack_picture.h"

namespace cuwhy::diagnose {

/// The layers from the GPU up, where each problem lies among them, and which code serves which GPU.
StackPicture picture_of(const Situation& situation, const Findings& findings);

/// Nothing unless the framework's architectures and some GPU's are known.
std::optional<CodeGrid> code_grid(const Situation& view);

}  // namespace cuwhy::diagnose
