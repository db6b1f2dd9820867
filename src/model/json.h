#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/facts.h"

namespace cuwhy {

using Json = nlohmann::ordered_json;

/// The `facts` object of docs/json.md. What is not known is left out.
Json facts_json(const Facts& facts);

}  // namespace cuwhy
