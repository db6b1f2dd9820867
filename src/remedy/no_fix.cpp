#include "remedy/no_fix.h"

#include <algorithm>

#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evaluator.h"
#include "diagnose/evidence.h"
#include "remedy/build_search.h"

namespace cuwhy::remedy {
namespace {

Fix no_replacement(const Situation& situation) {
    const Gpu* gpu = diagnose::known_gpu(situation);
    if (situation.views(Framework::program)) {
        Fix fix{.summary = msg("use a build of this program that fits the GPU and the driver, or compile it here")};
        if (gpu != nullptr)
            fix.remarks = {
                msg("With CMake, add -DCMAKE_CUDA_ARCHITECTURES={number}.", {{"number", gpu->capability->number}})};
        if (situation.driver.cuda)
            fix.remarks.push_back(
                msg("Use CUDA {cuda} or older, for this driver.", {{"cuda", situation.driver.cuda->text()}}));
        return fix;
    }
    if (situation.framework->is_gpu_package) return no_known_build(situation.framework->name, situation);
    return {.summary = msg("use another Python or another GPU, or build {framework} from source",
                           {diagnose::framework_name(situation)}),
            .remarks = {msg("The catalog of {date} has no release with its own CUDA libraries that fits this GPU, this "
                            "driver and this Python.",
                            {{"date", catalog::Catalog::date()}})}};
}

Fix jetsons_own_torch() {
    return {.summary = msg("install NVIDIA's own PyTorch for your JetPack release"),
            .remarks = {msg("See https://docs.nvidia.com/deeplearning/frameworks/install-pytorch-jetson-platform/"),
                        msg("TorchVision must be made for Jetson too. The images of "
                            "https://github.com/dusty-nv/jetson-containers have both.")}};
}

}  // namespace

Message builds_for_the_ends() {
    return msg("An RTX 50 needs a cu128 build or a later one. A GTX 10, or an older GPU, needs a cu126 build.");
}

Fix no_known_build(const std::string& name, const Situation& situation) {
    Fix fix{.summary = msg("get a build of {package} that fits from its makers, or compile it here",
                           {{"package", product_name(name)}}),
            .remarks = {msg("The catalog of {date} has no build of it that fits this machine.",
                            {{"date", catalog::Catalog::date()}})}};
    const Gpu* gpu = diagnose::known_gpu(situation);
    if (gpu != nullptr && situation.driver.cuda)
        fix.remarks.push_back(msg("It must have code for {architecture}, and be made with CUDA {cuda} or older.",
                                  {{"architecture", gpu->capability->sm()}, {"cuda", situation.driver.cuda->text()}}));
    if (gpu != nullptr && std::ranges::any_of(situation.gpus, [](const resolve::JudgedGpu& judged) {
            return judged.verdict.find(catalog::Obstacle::gpu_older) != nullptr;
        }))
        fix.remarks.push_back(msg("An older release may still have this GPU. Otherwise it takes a newer GPU."));
    const Package* torch = situation.facts.package("torch");
    const Package* package = situation.facts.package(name);
    if (torch != nullptr && torch->version && package != nullptr && package->extends_torch)
        fix.remarks.push_back(msg("It must be made for PyTorch {version}.", {{"version", torch->version_text()}}));
    return fix;
}

Fix no_fix(const MachineLimits& limits, const Situation& situation) {
    if (situation.framework != situation.torch && !situation.facts.hearsay) return no_replacement(situation);
    if (situation.facts.hearsay && situation.facts.system.jetson) return jetsons_own_torch();
    if (limits.gpus().empty() && situation.facts.hearsay) {
        auto command = Command::of({"cuwhy", "pick", "torch"});
        append(command.words, companions_in_trouble(situation));
        Fix fix{.summary = msg("install the build that fits that machine, which this prints when it is run there"),
                .commands = {command},
                .remarks = {builds_for_the_ends()}};
        if (situation.saw("no-kernel-image") != nullptr)
            fix.remarks.push_back(
                msg("If PyTorch's own operations run on this GPU, it is an extension that lacks the code. "
                    "Rebuild that, with TORCH_CUDA_ARCH_LIST set to your GPU's compute capability."));
        fix.remarks.push_back(msg("Or give explain what the text leaves out, for example: --gpu 3060 --driver 580"));
        return fix;
    }
    if (limits.gpus().empty()) {
        return {.summary = msg("name the GPU that this environment is for, and cuwhy will choose the build"),
                .remarks = {msg("For example: cuwhy --gpu 4090")}};
    }
    const auto* architecture = situation.catalog.architecture(*limits.gpus().front().capability);
    if (architecture == nullptr) {
        return {.summary = msg("install the newest PyTorch, or a nightly build, for the newest CUDA"),
                .remarks = {msg("This GPU is newer than the catalog of {date}, so cuwhy cannot name the build. See "
                                "https://pytorch.org/get-started/locally/",
                                {{"date", catalog::Catalog::date()}})}};
    }
    if (architecture->tegra) return jetsons_own_torch();
    if (limits.gpus().size() > 1) {
        return {.summary = msg("choose a build for one GPU at a time, with --gpu"),
                .remarks = {msg("No build in the catalog of {date} serves all of these GPUs together.",
                                {{"date", catalog::Catalog::date()}})}};
    }
    const auto why =
        msg("No build in the catalog of {date} works on this GPU and this system. Only a build from source, or a later "
            "release, could.",
            {{"date", catalog::Catalog::date()}});
    return diagnose::shared_fix("run-on-the-cpu", situation, {{"elsewhere", why}}).value_or(Fix{});
}

}  // namespace cuwhy::remedy
