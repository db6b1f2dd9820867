#pragma once

#include "model/comparison.h"
#include "model/facts.h"

namespace cuwhy::compare {

/// Only in what is known of both.
std::vector<Difference> differences(const Facts& one, const Facts& other);

/// Equal for machines that are alike in all that matters.
std::string fingerprint(const Facts& facts);

/// `facts` with the one thing of this key as it is in `other`.
Facts with_part_of(Facts facts, const Facts& other, std::string_view key);

}  // namespace cuwhy::compare
