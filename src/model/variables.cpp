#include "model/variables.h"

#include "base/text.h"

namespace cuwhy {
namespace {

constexpr std::array kDeviceVariables{"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_MPS_PIPE_DIRECTORY",
                                      "NVIDIA_VISIBLE_DEVICES", "NVIDIA_DRIVER_CAPABILITIES"};

}  // namespace

std::vector<std::string_view> kept_variables() {
    std::vector<std::string_view> names{"USER", "HOME", "PATH", "CC", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    names.insert(names.end(), kComparedVariables.begin(), kComparedVariables.end());
    for (const std::string_view name : kDeviceVariables) add_once(names, name);
    for (const auto& scheduler : kSchedulers) {
        names.push_back(scheduler.job_variable);
        append(names, words(scheduler.gpu_variables));
    }
    return names;
}

bool is_scheduler_variable(std::string_view name) {
    return std::ranges::any_of(kSchedulers, [&](const Scheduler& scheduler) {
        return scheduler.job_variable == name || includes(words(scheduler.gpu_variables), name);
    });
}

bool goes_with_the_gpus(std::string_view name) {
    return includes(kDeviceVariables, name) || is_scheduler_variable(name);
}

}  // namespace cuwhy
