#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The one list of frameworks, in the order in which they are read and shown. A row has the name that it is imported
/// by, which stored files use too; the name that people know; and its distributions, where `*` stands for any ending.
/// Its reader is `read_NAME` in gather/frameworks/.
#define CUWHY_FRAMEWORKS(ROW)                                                            \
    ROW(torch, "PyTorch", "torch")                                                       \
    ROW(tensorflow, "TensorFlow", "tensorflow tensorflow-gpu tensorflow-cpu tf-nightly") \
    ROW(jax, "JAX", "jax")                                                               \
    ROW(cupy, "CuPy", "cupy cupy-cuda*")                                                 \
    ROW(onnxruntime, "ONNX Runtime", "onnxruntime onnxruntime-gpu")

namespace cuwhy {

/// What is judged against the GPUs: a framework, or the file that `--program` names.
#define CUWHY_VALUE(name, product, distributions) name,
enum class Framework : uint8_t { none, CUWHY_FRAMEWORKS(CUWHY_VALUE) program };
#undef CUWHY_VALUE

#define CUWHY_NAME(name, product, distributions) #name,
inline constexpr std::array kFrameworkNames{CUWHY_FRAMEWORKS(CUWHY_NAME)};
/// See json_names.h.
constexpr auto json_names(Framework /*tag*/) { return std::array{"", CUWHY_FRAMEWORKS(CUWHY_NAME) "program"}; }
#undef CUWHY_NAME

/// As it is imported.
std::string_view name_of(Framework framework);
std::optional<Framework> framework_named(std::string_view name);

/// The framework that a distribution is a build of: `tensorflow-gpu`, `cupy-cuda12x`.
Framework framework_of(std::string_view package);
/// `PyTorch` for torch. A package that is no framework keeps its name.
std::string product_name(std::string_view package);

/// The CUDA major of a framework's plugin, whose name is like `NAME-cuda12-plugin`.
std::optional<int> plugin_cuda(std::string_view package);

/// They are released with PyTorch, and replaced with it.
inline constexpr std::array kTorchCompanions{"torchvision", "torchaudio"};
bool is_torch_companion(std::string_view package);
bool is_framework_or_companion(std::string_view package);

}  // namespace cuwhy
