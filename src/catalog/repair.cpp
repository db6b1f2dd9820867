#include "catalog/repair.h"

#include <algorithm>
#include <array>

#include "catalog/catalog.h"

namespace cuwhy::catalog {

std::optional<Repair> Repair::named(std::string_view text) {
    constexpr std::array kNames{"other-build",  "any-cuda-build", "any-install",      "rebuilding", "newer-driver",
                                "hiding-a-gpu", "other-python",   "naming-the-index", "a-gpu"};
    const auto* const found = std::ranges::find(kNames, text);
    return found == kNames.end() ? std::nullopt : std::optional(Repair{static_cast<By>(found - kNames.begin())});
}

Repair Catalog::repair_of(std::string_view cause) {
    static const std::map<std::string_view, std::string_view> cured_by{{"cpu-only-build", "any-cuda-build"},
                                                                       {"wrong-vendor-build", "any-cuda-build"},
                                                                       {"no-framework", "any-install"},
                                                                       {"extension-abi-mismatch", "rebuilding"},
                                                                       {"driver-too-old", "newer-driver"},
                                                                       {"unusable-gpu-visible", "hiding-a-gpu"},
                                                                       {"wheel-not-for-python", "other-python"},
                                                                       {"wheel-index-missing", "naming-the-index"},
                                                                       {"no-gpu", "a-gpu"}};
    const auto found = cured_by.find(cause);
    return found == cured_by.end() ? Repair{} : Repair::named(found->second).value_or(Repair{});
}

}  // namespace cuwhy::catalog
