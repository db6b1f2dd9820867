#include "diagnose/overview.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/building.h"
#include "diagnose/container_overview.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "diagnose/health.h"
#include "diagnose/picture.h"

namespace cuwhy::diagnose {
namespace {

bool has_cuda(const Situation& view) { return view.framework != nullptr && view.framework->backend.is(Backend::cuda); }

/// Why "no problem found" is less than "it works"; empty when it is not.
Message reservation(const Situation& situation) {
    const Package* framework = situation.framework;
    if (framework == nullptr && !situation.facts.packages.why().empty())
        return msg("but the packages could not be read");
    if (framework == nullptr) return msg("but there is no framework here to check");
    if (situation.views(Framework::program) && !framework->backend) return msg("but the program shows no use of CUDA");
    if (situation.facts.gpus.is_unknown()) return msg("but the GPU is not known. Name it with --gpu");
    const auto is_about_it = [&](const Unknown& unknown) { return unknown.fact.starts_with(framework->name); };
    const auto is_served = [&](const JudgedGpu& judged) {
        return judged.gpu.capability &&
               judged.verdict.fit <= (situation.torch == nullptr ? catalog::Fit::through_ptx : catalog::Fit::native);
    };
    // PyTorch's view has judged the code of what runs on it, if it has any.
    const bool was_read = framework->libraries.empty() || !framework->targets_of_libraries().empty();
    const bool has_code = !situation.build.targets.empty() || situation.build.floor ||
                          (framework->runs_on_torch() && was_read && situation.facts.package("torch") != nullptr);
    const bool complete = has_code && !situation.gpus.empty() && std::ranges::all_of(situation.gpus, is_served) &&
                          std::ranges::none_of(unknowns(situation.facts), is_about_it) &&
                          std::ranges::find(situation.loads, loader::Load::Result::unknown, &loader::Load::result) ==
                              situation.loads.end();
    if (complete &&
        std::ranges::any_of(situation.failed_loads, [](const loader::Load& load) { return load.need < Need::part; }))
        return msg("but read the note");
    return complete ? Message{} : msg("but not everything could be checked");
}

std::string build_name(const Situation& view) {
    return std::string(trim(product_name(view.framework->name) + " " + view.framework->version_text()));
}

/// A GPU package that the user would look for in the report.
bool is_worth_a_line(const Situation& view) {
    return !view.framework->is_gpu_package || !is_incidental(*view.framework, view);
}

/// It names the GPU packages of which all is known, and nothing was found.
Message confirmation(const Situation& main, const std::vector<const Situation*>& views, const Findings& findings) {
    std::vector builds{build_name(main)};
    for (const Situation* view : views) {
        const auto lacks_code = [&](const Finding& one) {
            return one.subject == view->framework->name && one.cause == cause_of(catalog::Obstacle::gap);
        };
        if (view != &main && view->framework->is_gpu_package && is_worth_a_line(*view) && reservation(*view).empty() &&
            std::ranges::none_of(findings, lacks_code))
            builds.push_back(build_name(*view));
    }
    const std::vector<Argument> names{{"build", join(builds, ", ")},
                                      {"gpu", main.gpus.size() > 1 ? msg("GPUs") : gpu_name(main.gpus.front().gpu)}};
    if (builds.size() > 1)
        return main.driver.cuda ? msg("these fit your {gpu} and the driver: {build}", names)
                                : msg("these have code for your {gpu}: {build}. The driver was not checked", names);
    if (!main.driver.cuda) return msg("{build} has code for your {gpu}. The driver was not checked", names);
    return msg("{build} fits your {gpu} and the driver", names);
}

void add_framework(const Situation& view, CheckAnswer& answer) {
    if (view.framework == nullptr) return;
    answer.overview.push_back(package_evidence(*view.framework));
    if (!view.build.targets.empty()) answer.overview.push_back(targets_evidence(view));
    answer.toolkit_matters = answer.toolkit_matters || (has_cuda(view) && !brings_own_cuda(view));
    if (view.build.cuda) {
        // The catalog's number for one that takes any CUDA of a major release is only the oldest.
        const auto cuda = view.torch == nullptr ? view.framework->cuda.value_or(*view.build.cuda) : *view.build.cuda;
        answer.cuda_versions.push_back({.of = CudaVersion::Of::framework,
                                        .cuda = cuda,
                                        .cudnn = view.build.cudnn,
                                        .detail = view.framework->version_text(),
                                        .product = product_name(view.framework->name)});
    }
    for (const auto& load : view.loads) {
        const auto name = path::filename(load.name);
        const bool was_listed = load.result == loader::Load::Result::unfit;
        if (was_listed || (!view.plan->judges_all && cuda_part_of(name).empty())) continue;
        answer.libraries.push_back({view.framework->name, name});
        if (!load.was_found()) continue;
        answer.libraries.back().path = load.trail.back().path;
        answer.libraries.back().via = load.trail.back().via;
    }
}

void add_build_tools(const Situation& situation, CheckAnswer& answer) {
    const Toolkit* toolkit = building_toolkit(situation);
    if (!situation.facts.build_tools) return;
    answer.arch_list = arch_list(situation);
    const auto& compiler = situation.facts.build_tools->compiler;
    if (toolkit != nullptr) answer.overview.push_back(toolkit_evidence(*toolkit));
    if (compiler)
        answer.overview.push_back(
            {msg("Compiler"), verbatim(compiler->version.value_or().text() + ", " + compiler->path), ""});
    const bool complete = toolkit != nullptr && compiler && compiler->version && !building_targets(situation).empty();
    answer.confirmed = complete && (answer.confirmed || situation.framework == nullptr);
    answer.verdict = answer.confirmed ? msg("the toolkit, the compiler and the GPU fit for compiling an extension")
                                      : msg("but not everything could be checked");
}

std::vector<CudaVersion> cuda_versions(const Situation& situation) {
    std::vector<CudaVersion> rows;
    if (situation.driver.cuda) {
        rows.push_back({.of = CudaVersion::Of::driver,
                        .cuda = *situation.driver.cuda,
                        .detail = situation.facts.driver.version.value_or().text()});
    }
    for (const auto& toolkit : situation.facts.toolkits) {
        // `env` lists the others: those of other environments, and libraries that are the framework's own.
        const bool is_chosen =
            toolkit.on_path || toolkit.is_home || toolkit.path == situation.facts.python.value_or().prefix;
        const bool is_apart = toolkit.origin == Toolkit::Origin::conda || toolkit.origin == Toolkit::Origin::module;
        if (toolkit.version &&
            (!is_apart || (is_chosen && toolkit.has_nvcc.is(true)) || !toolkit.library_path_entries.empty()))
            rows.push_back(
                {CudaVersion::Of::toolkit, *toolkit.version, toolkit.cudnn.value(), toolkit.path, toolkit.on_path});
    }
    return rows;
}

}  // namespace

CheckAnswer overview(const Situation& situation, const Findings& findings) {
    const auto& others = situation.other_views();
    std::vector views{&situation};
    for (const auto& view : others) views.push_back(&view);
    // Beside a CPU-only PyTorch, it is another framework that uses the GPU.
    const auto with_cuda = std::ranges::find_if(
        views, [](const Situation* view) { return has_cuda(*view) && !view->framework->runs_on_torch(); });
    const Situation& main = with_cuda == views.end() ? situation : **with_cuda;
    CheckAnswer answer{.verdict = reservation(main), .cuda_versions = cuda_versions(situation)};
    answer.confirmed = answer.verdict.empty();
    if (answer.confirmed) answer.verdict = confirmation(main, views, findings);
    for (const auto& judged : situation.gpus) answer.overview.push_back(gpu_evidence(situation, judged.gpu));
    append(answer.overview, driver_evidence(situation));
    append(answer.overview, python_evidence(situation.facts));
    for (const Situation* view : views) {
        if (view == &situation || view == &main || is_worth_a_line(*view)) add_framework(*view, answer);
    }
    add_build_tools(situation, answer);
    add_health(situation.facts, answer);
    if (const auto& host = situation.facts.container_host) describe_container_host(situation.facts, *host, answer);
    answer.picture = picture_of(situation, findings);
    if (answer.confirmed &&
        std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity != Severity::note; })) {
        answer.confirmed = false;
        answer.verdict = msg("apart from what was ignored");
    }
    return answer;
}

}  // namespace cuwhy::diagnose
