#pragma once

#include "diagnose/diagnose.h"

namespace cuwhy::diagnose {

/// The best of those installed; `cuda` may be only a major release. Null when there is none.
const Toolkit* toolkit_of_release(const Facts& facts, const Version& cuda);

/// The variables that choose this toolkit, with the entries of the others taken off.
Fix select_toolkit(const Facts& facts, const Toolkit& toolkit);

/// How to get a toolkit, without root first. With no version, the user must fill in the framework's.
Fix get_toolkit(const Situation& situation, const std::optional<Version>& cuda);

/// The toolkit that compiles, as far as that is known.
std::optional<Version> toolkit_in_use(const Situation& situation);

}  // namespace cuwhy::diagnose
