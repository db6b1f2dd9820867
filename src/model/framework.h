#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The packages that have a reader of their own, `read_NAME` in gather/frameworks/, in the order in which they are read
/// and shown. Each is named as it is imported, and so are its file in data/packages/ and its value in stored files.
#define CUWHY_FRAMEWORKS(ROW) ROW(torch) ROW(tensorflow) ROW(jax) ROW(cupy) ROW(onnxruntime)

namespace cuwhy {

/// What is judged against the GPUs: a framework, or the file that `--program` names.
#define CUWHY_VALUE(name) name,
enum class Framework : uint8_t { none, CUWHY_FRAMEWORKS(CUWHY_VALUE) program };
#undef CUWHY_VALUE

#define CUWHY_NAME(name) #name,
// With a deduced std::array, MinGW's choice of section depends on what was included first, and the link fails.
inline constexpr auto kFrameworkNames = std::to_array<const char*>({CUWHY_FRAMEWORKS(CUWHY_NAME)});
/// See json_names.h.
constexpr auto json_names(Framework /*tag*/) { return std::array{"", CUWHY_FRAMEWORKS(CUWHY_NAME) "program"}; }
#undef CUWHY_NAME

/// As it is imported.
std::string_view name_of(Framework framework);
std::optional<Framework> framework_named(std::string_view name);

/// The CUDA major of a framework's plugin, whose name is like `NAME-cuda12-plugin`.
std::optional<int> plugin_cuda(std::string_view package);

/// They are released with PyTorch, and replaced with it.
inline constexpr std::array kTorchCompanions{"torchvision", "torchaudio"};
bool is_torch_companion(std::string_view package);

}  // namespace cuwhy
