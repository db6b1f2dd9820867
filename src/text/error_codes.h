#pragma once

#include "catalog/catalog.h"
#include "model/symptom.h"

namespace cuwhy::text {

/// Every program words its own line around an error of CUDA or of one of its libraries. Whether the line has the
/// error's name, its standard message or its number, the symptom becomes the one that the error stands for, or at
/// least gets its name and meaning. Nothing where the line turns out to hold no error.
std::optional<Symptom> with_error_code_read(Symptom symptom, const catalog::Catalog& catalog);

}  // namespace cuwhy::text
