#include "remedy/changes_to_try.h"

#include <set>

#include "base/text.h"
#include "diagnose/diagnose.h"
#include "remedy/followers.h"
#include "remedy/likely_release.h"
#include "remedy/series_distance.h"

namespace cuwhy::remedy {
namespace {

/// How a GPU is named in CUDA_VISIBLE_DEVICES: by UUID where that is known, since CUDA's order is not nvidia-smi's.
std::optional<std::vector<std::string>> usable_devices(const Situation& situation) {
    const bool by_uuid =
        std::ranges::none_of(situation.gpus, [](const auto& judged) { return judged.gpu.uuid.empty(); });
    // Under an earlier list, positions are not indices.
    if (!by_uuid && situation.facts.variable("CUDA_VISIBLE_DEVICES") != nullptr) return std::nullopt;
    std::vector<std::string> devices;
    for (size_t index = 0; index < situation.gpus.size(); ++index) {
        const auto& judged = situation.gpus[index];
        if (!judged.is_unusable()) devices.push_back(by_uuid ? judged.gpu.uuid : std::to_string(index));
    }
    return devices;
}

/// Kepler and Maxwell are too rare to decide a guess.
constexpr int kOldestCommonGeneration = 6;

/// The installed version, then outwards by series, with the newest patch of each first. What a text leaves out, the
/// build must ask little of.
void sort_by_nearness(Builds& builds, const Situation& situation, const MachineLimits& limits, bool lacks_code) {
    const bool is_known = situation.torch != nullptr && situation.torch->version;
    if (!is_known && !situation.facts.hearsay) return;
    const auto likely = is_known ? LikelyRelease{} : likely_release(situation, limits, lacks_code);
    const Version installed = is_known ? *situation.torch->version : likely.series;
    Builds all;
    for (const auto& build : situation.catalog.packages.builds_on("torch", situation.platform())) all.push_back(&build);
    const SeriesDistance distance(all, installed);
    const int newest_major = situation.catalog.cuda_releases.back().version[0];
    const bool gpu_needs_that_driver =
        !limits.gpus().empty() && !limits.driver_range(Version{newest_major, 0}).empty() &&
        limits.driver_range(std::nullopt).least >= limits.driver_range(Version{newest_major, 0}).least;
    const bool spares_the_driver = situation.facts.hearsay && limits.driver_is_assumed() && !gpu_needs_that_driver;
    // The wheels of another major would overwrite those that are probably there.
    const int usual_major =
        gpu_needs_that_driver ? newest_major
                              : std::min(situation.build.cuda.value_or(Version{likely.next_cuda})[0], newest_major - 1);
    std::map<const Build*, std::tuple<bool, bool, bool, bool, std::ptrdiff_t, int, Version>> distances;
    for (const Build* build : builds) {
        const Version cuda = build->cuda.value_or(Version{});
        distances[build] = {
            !situation.has_torch_of(*build),
            build->status != Build::Status::stable,
            is_known ? !build->version.starts_with(installed) : !build->serves_python(likely.python, false),
            spares_the_driver && cuda[0] >= newest_major,
            distance.to(*build),
            is_known ? 0 : std::abs(cuda[0] - usual_major),
            is_known ? Version{} : cuda};
    }
    std::ranges::stable_sort(builds, {}, [&](const Build* build) { return distances.at(build); });
}

/// Of one release's variants, that with the most generations of GPUs; of those, the one that reaches the newest.
bool is_broadest(const Build& build, const Builds& builds) {
    const auto breadth = [](const Build& one) {
        std::set<int> generations;
        for (const auto& target : one.targets)
            generations.insert(std::max(target.capability.generation(), kOldestCommonGeneration));
        return std::tuple(one.status == Build::Status::stable, generations.size(), *generations.rbegin(),
                          one.cuda < Version{13}, one.cuda);
    };
    return std::ranges::none_of(builds, [&](const Build* other) {
        return other->version == build.version && breadth(*other) > breadth(build);
    });
}

/// With no GPU to go by, a build must keep the CUDA that is there, or be as new as an old driver allows, or be the
/// broadest in place of a CPU build.
bool is_safe_without_a_gpu(const Build& build, const Builds& builds, const Situation& situation) {
    const Package* torch = situation.torch;
    if (situation.facts.hearsay && torch != nullptr &&
        (torch->backend.is(Backend::cpu) || situation.saw("cpu-build") != nullptr)) {
        return (!torch->version || build.version.starts_with(*torch->version)) && is_broadest(build, builds);
    }
    if (situation.saw("old-driver") != nullptr || situation.saw("insufficient-driver") != nullptr)
        return situation.driver.cuda.has_value();
    if (situation.torch_row != nullptr) return situation.has_torch_of(build);
    return situation.saw("companion-cuda") != nullptr && build.cuda == situation.build.cuda;
}

bool is_other_framework(const Situation& situation) { return situation.framework != situation.torch; }

/// Its own release first, then the newest. Wheels for two CUDA releases overwrite each other, so the one that is here
/// already is kept if it can be.
void sort_by_novelty(Builds& builds, const Situation& situation) {
    const Package& package = *situation.framework;
    const Package* torch = situation.facts.package("torch");
    const int cuda_here = (torch != nullptr && torch->cuda ? torch->cuda : package.cuda).value_or({12})[0];
    std::ranges::stable_sort(builds, std::greater{}, [&](const Build* build) {
        return std::tuple(build->version == package.version.value(), build->version,
                          build->cuda.value_or(Version{})[0] == cuda_here);
    });
}

/// Other builds of a package that no installed PyTorch has a say in, the gentlest first.
std::vector<Change> changes_of_package(const BuildSearch& search, const Situation& view) {
    const auto* file = view.catalog.package(view.framework->name);
    if (file == nullptr) return {};
    auto builds = search.candidates(file->name);
    // Without its extra, a build would need a toolkit of its own too.
    std::erase_if(builds, [&](const Build* build) { return !is_whole(*build, view.catalog) || build->from_source; });
    sort_by_novelty(builds, view);
    std::vector<Change> changes;
    for (const Build* build : builds) {
        if (search.objection_to(*build)) continue;
        if (Stack stack; !build->needs_torch()) {
            if (search.add(*build, stack)) changes.push_back({.selection = search.select(stack)});
            continue;
        }
        const auto exact =
            search.with(Requests{{file, VersionRange::parse("==" + build->version.text()).value_or(VersionRange{})}});
        if (const auto stack = exact.best()) changes.push_back({.selection = exact.select(*stack)});
    }
    return changes;
}

/// Builds of PyTorch, each with all that has to move with it, the gentlest first.
std::vector<Change> changes_of_torch(const BuildSearch& search, const Finding& finding, const std::string& at_fault,
                                     const Situation& situation, const Preferences& preferences) {
    const MachineLimits& limits = search.limits();
    const Followers followers(situation, at_fault);
    const auto& cause = situation.catalog.causes.of(finding);
    const bool lacks_code = cause.stage == diagnose::Stage::code && !cause.repair.is(By::any_cuda_build);
    const auto helps = [&](const Selection::Wake& wake) {
        return at_fault.empty() || includes(wake.moved, at_fault) || includes(wake.mended, at_fault) ||
               includes(wake.dropped, at_fault);
    };
    std::vector<Change> changes;
    Builds builds;
    for (const Channel channel : channels_for(situation, preferences)) {
        builds = search.candidates("torch", channel);
        sort_by_nearness(builds, situation, limits, lacks_code);
        std::vector<Change> on_channel;
        for (const Build* build : builds) {
            if (search.objection_to(*build) ||
                (limits.gpus().empty() && !is_safe_without_a_gpu(*build, builds, situation)))
                continue;
            auto selection = followers.select(search, Stack::of(*build));
            if (!helps(selection.wake)) selection = followers.select(search, Stack::of(*build), at_fault);
            if (helps(selection.wake)) on_channel.push_back({.selection = std::move(selection)});
        }
        std::ranges::stable_sort(on_channel, {}, [](const Change& change) { return change.selection->wake.cost; });
        append(changes, std::move(on_channel));
    }
    // A PyTorch that works is no cure without the application, and another driver may keep both.
    const auto stranding = std::ranges::find_if(
        changes, [](const Change& change) { return change.selection->wake.strands_an_application; });
    if (const auto driver = roundabout_changes(search, {}); stranding != changes.end())
        changes.insert(stranding, driver.begin(), driver.end());
    for (auto& change : roundabout_changes(search, limits.gpus().empty() || !at_fault.empty() ? Builds{} : builds)) {
        if (change.selection && !change.new_python)
            change.selection = followers.select(search.with(limits.with_newest_driver()), Stack::of(*change.torch()));
        changes.push_back(std::move(change));
    }
    return changes;
}

}  // namespace

std::string follower_at_fault(const Finding& finding, const Situation& view) {
    const auto& name = view.facts.package(finding.subject) != nullptr ? finding.subject : finding.framework;
    if (name.empty() || name == "torch" || view.views(Framework::program)) return "";
    const Situation torchs = with_torch_in_view(view);
    return Followers(torchs, name).has(name) ? name : "";
}

std::vector<Change> roundabout_changes(const BuildSearch& search, const Builds& builds) {
    const MachineLimits& limits = search.limits();
    std::vector<Change> changes;
    const auto add = [&](const MachineLimits& given, std::optional<int> branch, bool new_python) {
        for (const Build* build : builds) {
            const auto python = new_python ? std::optional(search.newest_python_for(*build)) : std::nullopt;
            if (search.with(python ? given.with_python(*python) : given).objection_to(*build)) continue;
            changes.push_back(
                {.selection = search.select(Stack::of(*build)), .new_python = python, .driver_branch = branch});
        }
    };
    add(limits, std::nullopt, true);
    if (limits.driver_range(std::nullopt).empty()) return changes;
    changes.push_back({.driver_branch = limits.newest_branch()});
    add(limits.with_newest_driver(), limits.newest_branch(), false);
    add(limits.with_newest_driver(), limits.newest_branch(), true);
    return changes;
}

std::vector<Change> changes_to_try(const BuildSearch& search, const Finding& finding, const Situation& view,
                                   const Preferences& preferences) {
    std::vector<Change> changes;
    // A Jetson's driver comes with its JetPack, so a newer one cannot be assumed.
    if (view.facts.hearsay && view.facts.system.jetson && search.limits().driver_is_assumed()) return changes;
    if (view.gpus_differ()) changes.push_back({.visible_devices = usable_devices(view)});
    if (view.gpus.empty() && view.facts.gpus) changes.push_back({.visible_devices = std::vector<std::string>{}});

    const bool has_builds = !view.views(Framework::program) && (view.framework != nullptr || !view.symptoms.empty());
    const auto at_fault = follower_at_fault(finding, view);
    if (has_builds && (!is_other_framework(view) || !at_fault.empty())) {
        append(changes, changes_of_torch(search, finding, at_fault, with_torch_in_view(view), preferences));
        return changes;
    }
    if (has_builds) append(changes, changes_of_package(search, view));
    append(changes, roundabout_changes(search, {}));
    return changes;
}

}  // namespace cuwhy::remedy
