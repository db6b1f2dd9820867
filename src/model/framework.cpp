#include "model/framework.h"

#include "base/text.h"

namespace cuwhy {
namespace {

struct FrameworkRow {
    Framework framework;
    std::string_view product;
    std::string_view distributions;
};

#define CUWHY_ROW(name, product, distributions) FrameworkRow{Framework::name, product, distributions},
constexpr std::array kFrameworkRows{CUWHY_FRAMEWORKS(CUWHY_ROW)};
#undef CUWHY_ROW

bool is_build_of(const FrameworkRow& row, std::string_view package) {
    for (auto rest = row.distributions; !rest.empty(); rest = after(rest, " ")) {
        const auto name = before(rest, " ");
        if (name.ends_with('*') ? package.starts_with(before(name, "*")) : package == name) return true;
    }
    return false;
}

}  // namespace

std::string_view name_of(Framework framework) { return json_names(framework).at(static_cast<size_t>(framework)); }

std::optional<Framework> framework_named(std::string_view name) {
    for (const auto& row : kFrameworkRows) {
        if (name_of(row.framework) == name) return row.framework;
    }
    return std::nullopt;
}

Framework framework_of(std::string_view package) {
    for (const auto& row : kFrameworkRows) {
        if (is_build_of(row, package)) return row.framework;
    }
    return Framework::none;
}

std::string product_name(std::string_view package) {
    // Requests and texts name a framework as it is imported, which need not be the name of a distribution.
    for (const auto& row : kFrameworkRows) {
        if (name_of(row.framework) == package || is_build_of(row, package)) return std::string(row.product);
    }
    return std::string(package);
}

std::optional<int> plugin_cuda(std::string_view package) {
    const auto rest = after(package, "-cuda");
    return contains(rest, "-") && framework_named(before(package, "-cuda")) ? to_int(before(rest, "-")) : std::nullopt;
}

bool is_torch_companion(std::string_view package) { return includes(kTorchCompanions, package); }

bool is_framework_or_companion(std::string_view package) {
    return framework_of(package) != Framework::none || is_torch_companion(package);
}

}  // namespace cuwhy
