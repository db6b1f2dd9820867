#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

/// Names the command that shows whether the finding's fix has worked, where cuwhy has one.
void add_confirmation(Finding& finding, const Situation& situation);

}  // namespace cuwhy::remedy
