#pragma once

#include "catalog/compatibility.h"
#include "diagnose/cause.h"

/// "No kernel image" and its kin have three causes. This shares the odds between them, and words the finding.
namespace cuwhy::diagnose {

/// The signs of all three. Each has the odds that code is missing at all.
std::vector<Sign> signs_of_missing_code();

/// `side` is gpu_newer, gpu_older, or gap for a part other than the framework.
void interpret_missing_code(catalog::Obstacle side, const Situation& situation, const Symptom& symptom,
                            Finding& finding);

}  // namespace cuwhy::diagnose
