#include "model/python.h"

#include <array>

#include "base/text.h"
#include "model/json_names.h"

namespace cuwhy {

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

std::string_view name_of(Framework framework) { return json_name(framework); }

Framework framework_of(std::string_view package) {
    if (package == "torch") return Framework::torch;
    if (package == "jax") return Framework::jax;
    if (includes(std::array{"tensorflow", "tensorflow-gpu", "tensorflow-cpu", "tf-nightly"}, package))
        return Framework::tensorflow;
    if (package == "cupy" || package.starts_with("cupy-cuda")) return Framework::cupy;
    return package == "onnxruntime" || package == "onnxruntime-gpu" ? Framework::onnxruntime : Framework::none;
}

std::string normal_package_name(std::string_view name) {
    std::vector<std::string> parts;
    for (const auto part : words(name, "-_.")) parts.push_back(lower(part));
    return join(parts, "-");
}

bool is_torch_companion(std::string_view name) { return name == "torchvision" || name == "torchaudio"; }

}  // namespace cuwhy
