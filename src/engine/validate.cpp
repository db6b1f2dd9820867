#include "engine/validate.h"

#include "diagnose/validate.h"
#include "text/matcher.h"

namespace cuwhy::engine {

void validate(const catalog::Catalog& catalog) {
    text::validate_wordings(catalog.wordings);
    diagnose::validate_causes(catalog);
}

}  // namespace cuwhy::engine
