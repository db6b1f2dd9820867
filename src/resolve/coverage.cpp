#include "resolve/coverage.h"

namespace cuwhy::resolve {

Coverage coverage_of(const catalog::Catalog& catalog, const GpuCode& code, Capability gpu,
                     const catalog::DriverLimits& driver) {
    Coverage coverage{.capability = gpu};
    for (const auto& part : code) {
        const auto fit = catalog::compatibility(catalog, {.targets = part.targets}, gpu, driver).fit;
        coverage.parts += part.count;
        if (fit == catalog::Fit::native) coverage.native += part.count;
        if (fit == catalog::Fit::through_ptx) coverage.through_ptx += part.count;
        if (fit == catalog::Fit::doubtful) coverage.doubtful += part.count;
    }
    return coverage;
}

}  // namespace cuwhy::resolve
