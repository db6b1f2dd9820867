#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::torch_compile_limited {
namespace {

constexpr Capability kFirstForTriton{70};
constexpr Capability kFirstBlackwell{100};

/// Triton brings its own compiler, which may be of a newer CUDA than the build's.
Message limit_on(const Situation& situation, const Gpu& gpu) {
    if (gpu.capability && *gpu.capability < kFirstForTriton) {
        return msg("torch.compile needs a GPU of sm_70 or newer, so it will not work on your {gpu}",
                   {{"gpu", gpu_name(gpu)}});
    }
    const auto triton = situation.catalog.companion_of(*situation.torch->version, "triton");
    if (!triton || !situation.driver.cuda) return {};
    if (triton >= Version{2, 2} && *situation.driver.cuda < Version{12})
        return msg("torch.compile needs driver 525 or newer with this PyTorch");
    if (triton >= Version{3, 7} && gpu.capability.value_or() >= kFirstBlackwell &&
        *situation.driver.cuda < Version{13}) {
        return msg("torch.compile needs driver 580 or newer on your {gpu}", {{"gpu", gpu_name(gpu)}});
    }
    return {};
}

Findings detect(const Situation& situation) {
    if (situation.torch == nullptr || !situation.build.cuda || situation.torch->version.value_or() < Version{2})
        return {};
    for (const auto& [gpu, verdict] : situation.gpus) {
        const auto limit = verdict.fit == catalog::Fit::native ? limit_on(situation, gpu) : Message{};
        if (!limit.empty())
            return {{.severity = Severity::note,
                     .summary = limit,
                     .explanation = {msg("Programs that do not call torch.compile are not affected.")}}};
    }
    return {};
}

}  // namespace

Cause cause() {
    return {
        .id = "torch-compile-limited",
        .title = msg("torch.compile needs more than PyTorch itself does"),
        .meaning = msg("torch.compile makes kernels with Triton, which needs a GPU of sm_70 or newer, and can need a "
                       "newer driver than PyTorch."),
        .signs = msg("\"too old to be supported by the triton GPU compiler\", or \"Triton Error [CUDA]: device kernel "
                     "image is invalid\"."),
        .cure = msg("Leave out torch.compile, or set TORCHDYNAMO_DISABLE=1. Everything else works."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::torch_compile_limited
