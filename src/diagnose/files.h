#pragma once

#include "diagnose/diagnose.h"
#include "model/answers.h"

namespace cuwhy::diagnose {

/// Fills in what each file has for each GPU, and finds the named paths that have nothing for one.
Findings judge_files(const Situation& situation, ScanAnswer& answer);

}  // namespace cuwhy::diagnose
