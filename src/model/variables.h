#pragma once

#include <array>
#include <string_view>
#include <vector>

/// The environment variables that `Facts` keep. No other is ever stored or shown.
namespace cuwhy {

struct Scheduler {
    std::string_view name;
    /// It is set in every job.
    std::string_view job_variable;
    /// With spaces between them. One is set in a job that was given GPUs.
    std::string_view gpu_variables;
};

inline constexpr Scheduler kSlurm{"Slurm", "SLURM_JOB_ID", "SLURM_JOB_GPUS SLURM_STEP_GPUS SLURM_GPUS_ON_NODE"};
inline constexpr std::array kSchedulers{
    kSlurm,
    Scheduler{"PBS", "PBS_JOBID", ""},
    Scheduler{"LSF", "LSB_JOBID", ""},
    Scheduler{"Grid Engine", "SGE_TASK_ID", ""},
};

/// Those that `diff` shows, in its order.
inline constexpr std::array kComparedVariables{
    "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",    "CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH", "LD_PRELOAD",
    "PYTHONPATH",           "TORCH_CUDA_ARCH_LIST", "XLA_FLAGS"};

/// Those that choose how NCCL talks, and so should be the same on all nodes of a job. Its logging is left out.
const std::vector<std::string_view>& nccl_variables();

/// Of those: it names a node's own adapters or their layout, which other nodes may not have.
bool names_hardware(std::string_view name);

std::vector<std::string_view> kept_variables();

bool is_scheduler_variable(std::string_view name);

/// It says which GPUs a program is given, and so means nothing beside another machine's.
bool goes_with_the_gpus(std::string_view name);

}  // namespace cuwhy
