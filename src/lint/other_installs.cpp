#include "base/text.h"
#include "lint/prediction.h"

namespace cuwhy::lint {
namespace {

using catalog::FrameworkBuild;
using catalog::TorchBuild;

/// The CUDA that conda is held to, by the build's name or by a package for that purpose.
std::optional<Version> conda_cuda(const InstallStep& step, const Demand& torch) {
    const auto named = Version::parse_leading(after(torch.conda_build, "cuda"));
    if (named && named->size() > 1) return named->series();
    for (const auto* name : {"pytorch-cuda", "cudatoolkit"}) {
        const Demand* demand = find_demand(step, name);
        const auto cuda = demand == nullptr || !demand->range.text().starts_with("==")
                              ? std::nullopt
                              : Version::parse_leading(after(demand->range.text(), "=="));
        if (cuda && cuda->size() > 1) return cuda->series();
    }
    return std::nullopt;
}

/// The major release that an extra or a plugin asks for. `cuda` alone still means 12.
std::optional<int> jax_cuda(const InstallStep& step) {
    for (const auto& demand : step.demands) {
        auto names = demand.name == "jax" ? demand.extras : std::vector<std::string>{};
        if (demand.name.starts_with("jax-cuda")) names = {demand.name.substr(4)};
        if (demand.name == "jaxlib") names = {demand.range.pin().value_or(Version{}).local()};
        for (const auto& name : names) {
            if (name.starts_with("cuda")) return to_int(name.substr(4, 2)).value_or(12);
        }
    }
    return std::nullopt;
}

/// A plain `jax` is how a project asks for the CPU, unless its files speak of a GPU elsewhere.
bool speaks_of_a_gpu(const Context& context, const InstallStep& step) {
    const auto& image = context.recipe->image;
    const auto is_cudas = [](const Demand& demand) { return demand.name.starts_with("nvidia-cu"); };
    const auto has_cuda_builds = [](const Written& address) { return contains(address.text, "jax_cuda"); };
    return (image && image->required_cuda) || !context.files->settings.gpus.empty() ||
           std::ranges::any_of(step.demands, is_cudas) || std::ranges::any_of(step.other_indexes, has_cuda_builds);
}

void install_cpu_build(const Context& context, const Demand& demand, const InstallStep& step, Prediction& prediction) {
    if (prediction.find(demand.name) != nullptr) return;
    prediction.put({.package = {.name = demand.name,
                                .framework = framework_of(demand.name),
                                .version = Fact<Version>::if_known(demand.range.pin(), ""),
                                .backend = {Backend::cpu, ""}},
                    .origin = demand.written,
                    .step = step,
                    .wants_cpu = demand.name != "jax" || !demand.extras.empty() || !speaks_of_a_gpu(context, step)});
}

void install_framework(const Context& context, const Demand& demand, const InstallStep& step, Prediction& prediction) {
    const Framework framework = framework_of(demand.name);
    const auto cuda = framework == Framework::jax ? jax_cuda(step) : std::nullopt;
    if (demand.name == "tensorflow-cpu" || demand.name == "onnxruntime" || (framework == Framework::jax && !cuda)) {
        install_cpu_build(context, demand, step, prediction);
        return;
    }
    std::optional<std::pair<Version, const FrameworkBuild*>> best;
    for (const auto& row : context.catalog->framework_builds) {
        const bool fits = row.package == demand.name && cuda.value_or(row.cuda[0]) == row.cuda[0] &&
                          includes(row.platforms, context.platform) &&
                          (!context.python || row.pythons.empty() || includes(row.pythons, context.python->series()));
        for (const auto& release : fits ? row.releases : std::vector<Version>{}) {
            if (admits(step, demand.name, release) && (!best || release > best->first)) best = {release, &row};
        }
    }
    const bool has_own_index = demand.index ? !contains(demand.index->text, "pypi.org")
                                            : framework == Framework::onnxruntime &&
                                                  (step.index || !step.other_indexes.empty()) && demand.range.pin();
    const bool may_be_there = context.recipe->image && !context.recipe->image->is_known && !demand.range.pin();
    if (!best || demand.is_opaque || has_own_index || may_be_there || (step.may_choose_older && !demand.range.pin())) {
        prediction.unknowns.push_back(
            {demand.name, at_line(demand.written.place, msg("which build of {package} that gives is not known",
                                                            {{"package", demand.name}}))});
        return;
    }
    const std::string source(FrameworkBuild::kFile);
    prediction.put({.package = {.name = demand.name,
                                .framework = framework,
                                .version = {best->first, source},
                                .backend = {Backend::cuda, source},
                                .cuda = {best->second->cuda, source}},
                    .origin = demand.written,
                    .step = step,
                    .is_pinned = demand.range.pin().has_value()});
}

}  // namespace

/// conda's solver is not followed: only a release of PyTorch's own channel for a named CUDA is worked out.
void install_by_conda(const Context& context, const InstallStep& step, Prediction& prediction) {
    const Demand* torch = find_demand(step, "pytorch");
    if (torch == nullptr) return;
    const auto cuda = conda_cuda(step, *torch);
    const bool is_own_channel =
        (torch->index && torch->index->text == "pytorch") ||
        std::ranges::find(step.other_indexes, "pytorch", &Written::text) != step.other_indexes.end();
    const TorchBuild* best = nullptr;
    for (const auto& row : context.catalog->torch_builds) {
        const bool fits = row.on_pytorch_channel && row.platform == context.platform && cuda && row.cuda == cuda &&
                          admits(step, "pytorch", row.version);
        if (fits && (!context.python || row.serves_python(*context.python, false))) best = &row;
    }
    if (best == nullptr || !is_own_channel || torch->is_opaque || find_demand(step, "cpuonly") != nullptr) {
        prediction.forget_torch(torch->written.place, msg("which build of PyTorch conda would choose is not known"));
        return;
    }
    Package package = torch_package(*best);
    package.installer = Installer::conda;
    package.conda_channel = "pytorch";
    prediction.put({package, best, torch->written, step, torch->range.text().starts_with("==")});
}

void install_frameworks(const Context& context, const InstallStep& step, Prediction& prediction) {
    for (const auto& demand : step.demands) {
        const Framework framework = framework_of(demand.name);
        if (framework != Framework::none && framework != Framework::torch && find_demand(step, demand.name) == &demand)
            install_framework(context, demand, step, prediction);
    }
    const Demand* plain = find_demand(step, "onnxruntime");
    if (plain == nullptr || find_demand(step, "onnxruntime-gpu") == nullptr || step.tool == InstallStep::Tool::lock)
        return;
    prediction.faults.push_back(
        {.cause = "cpu-only-build",
         .severity = Severity::warning,
         .certainty = Certainty::likely,
         .subject = plain->name,
         .summary = msg("onnxruntime and onnxruntime-gpu write the same files, and the CPU-only one may come last"),
         .fix = Fix{.summary = msg("remove this line: onnxruntime-gpu runs on the CPU too")},
         .location = plain->written.place});
}

}  // namespace cuwhy::lint
