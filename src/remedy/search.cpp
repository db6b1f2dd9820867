#include "remedy/search.h"

#include <set>

#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evaluator.h"
#include "remedy/addresses.h"
#include "remedy/by_hand.h"
#include "remedy/confirm.h"
#include "remedy/driver_fix.h"
#include "remedy/harm.h"
#include "remedy/install_fix.h"
#include "remedy/library_fix.h"
#include "remedy/refused_install.h"
#include "remedy/wanted.h"

namespace cuwhy::remedy {
namespace {

using diagnose::Findings;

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

/// Those that are installed, and one that only an error names.
std::vector<std::string> companions_in_trouble(const Situation& situation) {
    auto names = installed_companions(situation.facts);
    for (const auto& symptom : situation.symptoms) {
        if (is_torch_companion(lower(symptom.value("companion")))) add_once(names, lower(symptom.value("companion")));
    }
    return names;
}

/// The installed version, then outwards by series, with the newest patch of each first.
void sort_by_nearness(Builds& builds, const Situation& situation) {
    if (situation.torch == nullptr || !situation.torch->version) return;
    const Version& installed = *situation.torch->version;
    std::vector<Version> series{installed.series()};
    for (const auto& build : situation.catalog.packages.builds_on("torch", situation.platform()))
        add_once(series, build.version.series());
    std::ranges::sort(series);
    const auto position = [&](const Version& version) {
        return std::ranges::lower_bound(series, version.series()) - series.begin();
    };

    std::map<const Build*, std::tuple<bool, bool, bool, std::ptrdiff_t>> distances;
    for (const Build* build : builds) {
        distances[build] = {!situation.has_torch_of(*build), build->status != Build::Status::stable,
                            !build->version.starts_with(installed),
                            std::abs(position(build->version) - position(installed))};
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
    if (situation.facts.hearsay && torch != nullptr && torch->version &&
        (torch->backend.is(Backend::cpu) || situation.saw("cpu-build") != nullptr)) {
        return build.version.starts_with(*torch->version) && is_broadest(build, builds);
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
        return std::tuple(build->version == package.version.value(), build->version, (*build->cuda)[0] == cuda_here);
    });
}

/// Those that could take the place of the framework in view, the gentlest first.
Builds replacements(const BuildSearch& search, Channel channel, const Situation& situation) {
    if (situation.views(Framework::program) || (situation.framework == nullptr && situation.symptoms.empty()))
        return {};
    const bool is_other = is_other_framework(situation);
    auto builds = search.candidates(is_other ? situation.framework->name : "torch", channel);
    // Without its extra, a build would need a toolkit of its own too.
    if (is_other) std::erase_if(builds, [&](const Build* build) { return !is_whole(*build, situation.catalog); });
    (is_other ? sort_by_novelty : sort_by_nearness)(builds, situation);
    return builds;
}

std::vector<Change> changes_to_try(const BuildSearch& search, const Situation& situation,
                                   const Preferences& preferences) {
    std::vector<Change> changes;
    if (situation.gpus_differ()) changes.push_back({.visible_devices = usable_devices(situation)});
    if (situation.gpus.empty() && situation.facts.gpus)
        changes.push_back({.visible_devices = std::vector<std::string>{}});

    const bool is_other = is_other_framework(situation);
    const bool has_gpus = !search.limits().gpus().empty();
    Builds builds;
    for (const Channel channel : channels_for(situation, preferences)) {
        builds = replacements(search, channel, situation);
        for (const Build* build : builds) {
            if (!search.objection_to(*build) &&
                (is_other || has_gpus || is_safe_without_a_gpu(*build, builds, situation)))
                changes.push_back({.selection = search.select(Stack::of(*build))});
        }
    }
    append(changes, roundabout_changes(search, is_other || !has_gpus ? Builds{} : builds));
    return changes;
}

BuildSearch search_for(const Situation& situation) {
    return {{}, MachineLimits(situation), companions_in_trouble(situation)};
}

bool is_same(const Finding& one, const Finding& other) {
    return one.cause == other.cause && one.subject == other.subject &&
           (one.framework == other.framework || one.framework.empty() || other.framework.empty());
}

/// No rule can confirm that a symptom is gone, so the change must at least be of the kind that its cause limits.
bool could_cure(const Change& change, const Finding& target, const Situation& situation) {
    const auto stage = situation.catalog.causes.of(target).stage;
    const auto repair = situation.catalog.causes.of(target).repair;
    if (stage < diagnose::Stage::devices) return change.driver_branch.has_value();
    if (change.torch() == nullptr) return change.driver_branch && repair.is(By::newer_driver);
    const Build& build = *change.torch();
    if (target.least_cuda) return build.cuda >= target.least_cuda;
    if (is_torch_companion(target.subject)) return true;
    // The build that failed is known only in part, so nothing like it may be offered again.
    const Package* torch = situation.torch;
    if (torch != nullptr && torch->cuda)
        return build.cuda != *torch->cuda ||
               (torch->version && !build.version.starts_with(*torch->version) && stage != diagnose::Stage::driver_fit);
    if (repair.is(By::any_cuda_build)) return true;
    return torch == nullptr || !torch->version || !build.on_pypi || !build.version.starts_with(*torch->version);
}

bool clears(const Change& change, const Finding& target, const Findings& before, const Situation& situation) {
    // An install cannot mend what lies below it, so there is no need to try hundreds.
    const bool below_packages = situation.catalog.causes.of(target).stage < diagnose::Stage::devices;
    if (below_packages && change.selection) return false;
    if (target.only_from_symptom && !could_cure(change, target, situation)) return false;
    const Facts changed = apply(change, situation.facts);
    // A third party's package that a new environment leaves behind is not mended by that.
    const bool left_behind = change.new_python && situation.facts.package(target.subject) != nullptr &&
                             changed.package(target.subject) == nullptr;
    return !left_behind &&
           std::ranges::none_of(diagnose::diagnose(Situation(changed, situation.catalog)), [&](const Finding& finding) {
               if (finding.severity == Severity::note) return false;
               const bool was_there =
                   std::ranges::any_of(before, [&](const Finding& old) { return is_same(old, finding); });
               // Once the driver works, or the GPU shows, what was hidden behind that can be seen. It is not caused by
               // it.
               const bool by_the_install = change.selection &&
                                           situation.catalog.causes.of(finding).stage > diagnose::Stage::devices &&
                                           !situation.catalog.causes.of(finding).repair.is(By::rebuilding);
               // A replacement may have another name.
               if (change.selection && change.torch() == nullptr &&
                   finding.framework == change.selection->lead().distribution)
                   return true;
               return is_same(finding, target) || (!was_there && by_the_install);
           });
}

/// What the user should know before installing: a doubt that remains, or a way to keep the present release.
void add_reservations(Finding& finding, const Change& change, const MachineLimits& limits, const Situation& situation) {
    if (!finding.fix || change.torch() == nullptr) return;
    const Facts changed = apply(change, situation.facts);
    for (const auto& later : diagnose::diagnose(Situation(changed, situation.catalog))) {
        if (later.subject == "cudnn")
            finding.fix->remarks.push_back(msg("One doubt remains: {doubt}.", {{"doubt", later.summary}}));
    }
    const bool other_release =
        situation.torch == nullptr || change.torch()->version != situation.torch->version.value_or();
    const auto range = limits.driver_range(situation.build.cuda);
    if (situation.catalog.causes.of(finding).repair.is(By::newer_driver) && other_release && !range.empty() &&
        situation.build.cuda && std::ranges::none_of(situation.gpus, &resolve::JudgedGpu::lacks_code)) {
        finding.fix->remarks.push_back(
            msg("To keep this PyTorch instead, have the driver updated: {range}.", {{"range", describe(range)}}));
    }
}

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
    return {.summary = msg("use another Python or another GPU, or build {framework} from source",
                           {diagnose::framework_name(situation)}),
            .remarks = {msg("The catalog of {date} has no release with its own CUDA libraries that fits this GPU, this "
                            "driver and this Python.",
                            {{"date", catalog::Catalog::date()}})}};
}

}  // namespace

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

Fix no_fix(const MachineLimits& limits, const Situation& situation) {
    if (is_other_framework(situation) && !situation.facts.hearsay) return no_replacement(situation);
    if (limits.gpus().empty() && situation.facts.hearsay) {
        auto command = Command::of({"cuwhy", "pick", "torch"});
        append(command.words, companions_in_trouble(situation));
        return {.summary = msg("install the build that fits that machine, which this prints when it is run there"),
                .commands = {command},
                .remarks = {msg("Or give explain what the text leaves out, for example: --gpu 3060 --driver 580")}};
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
    if (architecture->tegra) {
        return {
            .summary = msg("install NVIDIA's own PyTorch for your JetPack release"),
            .remarks = {msg("See https://docs.nvidia.com/deeplearning/frameworks/install-pytorch-jetson-platform/")}};
    }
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

namespace {

bool is_install_in_place(const Change& change) {
    return change.selection && !change.driver_branch && !change.new_python;
}

void choose_change(Finding& finding, const Findings& findings, const std::vector<Change>& changes,
                   const MachineLimits& limits, const Situation& view, const Preferences& preferences) {
    const auto works = [&](const Change& candidate) { return clears(candidate, finding, findings, view); };
    const auto broken = [&](const Change& candidate) {
        const auto& dependences = view.facts.dependences;
        if (dependences.empty() || !is_install_in_place(candidate)) return Dependences{};
        return broken_by(named_in(fix_for(candidate, limits, view, preferences)), dependences);
    };
    auto change = std::ranges::find_if(changes, works);
    if (const auto harm = change == changes.end() ? Dependences{} : broken(*change); !harm.empty()) {
        // Another release is no gentle way round a library that is in the way.
        const bool needs_other_release = is_framework_or_companion(harm.front().package);
        const auto harmless = std::find_if(change + 1, changes.end(), [&](const Change& one) {
            return is_install_in_place(one) &&
                   (needs_other_release || one.selection->lead().version == change->selection->lead().version) &&
                   broken(one).empty() && works(one);
        });
        if (harmless != changes.end()) change = harmless;
    }
    finding.fix = change == changes.end() ? no_fix(limits, view) : fix_for(*change, limits, view, preferences);
    if (change == changes.end()) return;
    if (!change->new_python) warn_of_breakage(*finding.fix, view.facts.dependences);
    add_reservations(finding, *change, limits, view);
    if (!change->visible_devices || !view.catalog.causes.of(finding).repair.is(By::hiding_a_gpu)) return;
    // Hiding a GPU costs nothing, but one build for all would keep it.
    const auto other = std::find_if(change + 1, changes.end(),
                                    [&](const Change& one) { return is_install_in_place(one) && works(one); });
    if (other != changes.end()) finding.alternative = fix_for(*other, limits, view, preferences);
}

/// Gives a fix to each finding that is about the framework in view, or, for the main view, about none.
void search_in(const Situation& view, bool is_main, Findings& findings, const Preferences& preferences) {
    const auto is_its_own = [&](const Finding& finding) {
        return finding.framework.empty() ? is_main
                                         : view.framework != nullptr && finding.framework == view.framework->name;
    };
    const auto wants_fix = [&](const Finding& finding) {
        return is_its_own(finding) && !finding.fix && finding.severity != Severity::note;
    };
    for (auto& finding : findings) {
        if (is_its_own(finding) && !finding.wants.empty()) install_wanted(finding, view, preferences);
    }
    if (std::ranges::none_of(findings, wants_fix)) return;
    const auto search = search_for(view);
    const auto changes = changes_to_try(search, view, preferences);
    for (auto& finding : findings) {
        if (!wants_fix(finding)) continue;
        const auto stage = view.catalog.causes.of(finding).stage;
        if (stage == diagnose::Stage::installing || stage == diagnose::Stage::libraries) {
            finding.fix = stage == diagnose::Stage::libraries
                              ? library_fix(view, preferences)
                              : fix_refused_install(finding, findings, view, preferences);
            continue;
        }
        choose_change(finding, findings, changes, search.limits(), view, preferences);
    }
}

}  // namespace

std::optional<Change> gentlest_install(const Finding& finding, const Findings& findings, const Situation& view,
                                       const Preferences& preferences) {
    for (auto& change : changes_to_try(search_for(view), view, preferences)) {
        if (change.selection && clears(change, finding, findings, view)) return std::move(change);
    }
    return std::nullopt;
}

void attach_fixes(Findings& findings, const Situation& situation, const Preferences& preferences) {
    search_in(situation, true, findings, preferences);
    for (const auto& view : situation.other_views()) search_in(view, false, findings, preferences);
    for (auto& finding : findings) {
        add_confirmation(finding, situation);
        if (finding.fix) use_addresses(*finding.fix, preferences);
        if (finding.alternative) use_addresses(*finding.alternative, preferences);
    }
}

}  // namespace cuwhy::remedy
