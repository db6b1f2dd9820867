#pragma once

#include "diagnose/cause.h"

namespace cuwhy::diagnose {

/// How to get a toolkit, without root first. With no version, the user must fill in the framework's.
Fix get_toolkit(const Situation& situation, const std::optional<Version>& cuda);

/// The architecture that a compiler's message names; else the GPU's.
std::optional<Capability> refused_architecture(const Situation& situation, const Symptom& symptom);

/// The toolkit that compiles, as far as that is known.
std::optional<Version> toolkit_in_use(const Situation& situation);

}  // namespace cuwhy::diagnose
