#include "model/python.h"

#include <algorithm>

#include "base/text.h"

namespace cuwhy {

CodeSet Package::targets_of_libraries() const {
    CodeSet all;
    for (const auto& library : libraries) {
        if (!library.code) return {};
        for (const auto& target : targets_in_any_part(*library.code)) add_once(all, target);
    }
    std::ranges::sort(all);
    return all;
}

std::string Package::variant() const {
    if (!version) return "";
    const std::string& tag = version->local();
    if (tag.starts_with("rocm")) return tag;
    const auto first = before(tag, ".");
    return first == "cpu" || first == "xpu" || cuda_of_variant(first) ? std::string(first) : "";
}

std::optional<Version> cuda_of_variant(std::string_view variant) {
    if (!variant.starts_with("cu")) return std::nullopt;
    const auto number = to_int(variant.substr(variant.starts_with("cuda") ? 4 : 2));
    if (!number || *number < 70 || *number > 999) return std::nullopt;
    return Version{*number / 10, *number % 10};
}

std::string variant_of_cuda(const Version& cuda) { return "cu" + replace_all(cuda.series().text(), ".", ""); }

std::string normal_package_name(std::string_view name) {
    auto normal = lower(trim(name, "-_."));
    std::ranges::replace_if(normal, [](char c) { return c == '_' || c == '.'; }, '-');
    const auto repeated = std::ranges::unique(normal, [](char one, char next) { return one == '-' && next == '-'; });
    normal.erase(repeated.begin(), repeated.end());
    return normal;
}

}  // namespace cuwhy
