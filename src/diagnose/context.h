#pragma once

#include "diagnose/diagnose.h"
#include "model/variables.h"

/// Questions that several rules ask of what stands around a symptom.
namespace cuwhy::diagnose {

/// A failure that only a running kernel can have, such as an assertion.
bool kernels_ran(const Situation& situation);
/// Some program got as far as using a GPU.
bool gpu_was_reached(const Situation& situation);
/// The driver listed a GPU, to nvidia-smi or to a program.
bool driver_lists_gpu(const Situation& situation);
/// An NVIDIA GPU or its driver is so much as named.
bool nvidia_is_mentioned(const Situation& situation);

/// The driver API was asked here, and gave no GPU.
bool driver_failed(const Situation& situation);
/// The driver runs, and shows this process none of its GPUs.
bool was_refused_every_gpu(const Situation& situation);

/// The first package that is this one, or one of its flavours such as `NAME-gpu`.
const Package* package_like(const Situation& situation, std::string_view name);
/// The symptom is PyTorch's own, as far as can be told.
bool is_about_torch(const Situation& situation, const Symptom& symptom);

/// The command that the text shows last before this line, or else first after it. Empty if it shows none.
std::vector<std::string> command_typed_for(size_t line, const Situation& situation);

/// The GPU that a symptom is likeliest to be about: one before Turing if there is any, else the newest.
const Gpu* known_gpu(const Situation& situation);
/// Its name, or just "GPU".
Message the_gpu(const Situation& situation);

/// Whether the framework has its own CUDA libraries, so that no toolkit matters to it.
bool brings_own_cuda(const Situation& situation);
/// A GPU package that was not installed for the GPU, as far as can be told: its kernels are optional, it is mostly used
/// on the CPU, or it came along with another.
bool is_incidental(const Package& package, const Situation& situation);
/// Another framework or GPU package here has CUDA, so this one may be only a dependency that nobody wants on the GPU.
bool is_beside_a_cuda_build(const Package* package, const Situation& situation);

/// That of the job which this shell is in; null outside a job.
const Scheduler* scheduler_of(const Facts& facts);
bool is_given_gpus(const Facts& facts);

/// The id of the cause that an obstacle belongs to.
std::string_view cause_of(catalog::Obstacle obstacle);

}  // namespace cuwhy::diagnose
