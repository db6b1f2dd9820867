#include "remedy/search.h"

#include <set>

#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evaluator.h"
#include "remedy/addresses.h"
#include "remedy/by_hand.h"
#include "remedy/confirm.h"
#include "remedy/driver_fix.h"
#include "remedy/followers.h"
#include "remedy/harm.h"
#include "remedy/install_fix.h"
#include "remedy/library_fix.h"
#include "remedy/likely_release.h"
#include "remedy/named_library_fix.h"
#include "remedy/no_fix.h"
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

/// The installed version, then outwards by series, with the newest patch of each first. What a text leaves out, the
/// build must ask little of.
void sort_by_nearness(Builds& builds, const Situation& situation, const MachineLimits& limits, bool lacks_code) {
    const bool is_known = situation.torch != nullptr && situation.torch->version;
    if (!is_known && !situation.facts.hearsay) return;
    const auto likely = is_known ? LikelyRelease{} : likely_release(situation, limits, lacks_code);
    const Version installed = is_known ? *situation.torch->version : likely.series;
    std::vector<Version> series{installed.series()};
    for (const auto& build : situation.catalog.packages.builds_on("torch", situation.platform()))
        add_once(series, build.version.series());
    std::ranges::sort(series);
    const auto position = [&](const Version& version) {
        return std::ranges::lower_bound(series, version.series()) - series.begin();
    };

    const bool spares_the_driver = situation.facts.hearsay && limits.driver_is_assumed();
    const int newest_major = situation.catalog.cuda_releases.back().version[0];
    // The wheels of another major would overwrite those that are probably there.
    const int usual_major = std::min(situation.build.cuda.value_or(Version{likely.next_cuda})[0], newest_major - 1);
    std::map<const Build*, std::tuple<bool, bool, bool, bool, std::ptrdiff_t, int, Version>> distances;
    for (const Build* build : builds) {
        const Version cuda = build->cuda.value_or(Version{});
        distances[build] = {
            !situation.has_torch_of(*build),
            build->status != Build::Status::stable,
            is_known ? !build->version.starts_with(installed) : !build->serves_python(likely.python, false),
            spares_the_driver && cuda[0] >= newest_major,
            std::abs(position(build->version) - position(installed)),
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
        return std::tuple(build->version == package.version.value(), build->version,
                          build->cuda.value_or(Version{})[0] == cuda_here);
    });
}

/// The package that a finding is about, where that is tied to the installed PyTorch; else empty.
std::string follower_at_fault(const Finding& finding, const Situation& view) {
    const auto& name = view.facts.package(finding.subject) != nullptr ? finding.subject : finding.framework;
    if (name.empty() || name == "torch" || view.views(Framework::program)) return "";
    const Situation torchs = with_torch_in_view(view);
    return Followers(torchs, name).has(name) ? name : "";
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

std::vector<Change> changes_to_try(const BuildSearch& search, const Finding& finding, const Situation& view,
                                   const Preferences& preferences) {
    std::vector<Change> changes;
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

BuildSearch search_for(const Situation& situation) {
    return {{}, MachineLimits(situation), companions_in_trouble(situation)};
}

bool is_same(const Finding& one, const Finding& other) {
    return one.cause == other.cause && one.subject == other.subject &&
           (one.framework == other.framework || one.framework.empty() || other.framework.empty());
}

/// The text gives only a series, and by the catalog one of its releases should have run.
bool is_of_a_doubtful_series(const Build& build, const Situation& situation) {
    const Package* torch = situation.torch;
    if (torch == nullptr || !torch->version || torch->version->size() > 2 || !torch->cuda ||
        !build.version.starts_with(*torch->version))
        return false;
    const MachineLimits limits(situation);
    return std::ranges::any_of(situation.catalog.packages.builds_on("torch", limits.platform()), [&](const Build& row) {
        return row.platform == limits.platform() && row.version.starts_with(*torch->version) &&
               row.cuda == *torch->cuda && limits.suits_the_gpus(row);
    });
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
    if (stage == diagnose::Stage::code && !repair.is(By::any_cuda_build) && is_of_a_doubtful_series(build, situation))
        return false;
    // The build that failed is known only in part, so nothing like it may be offered again.
    const Package* torch = situation.torch;
    if (torch != nullptr && torch->cuda)
        return build.cuda != *torch->cuda ||
               (torch->version && !build.version.starts_with(*torch->version) && stage != diagnose::Stage::driver_fit);
    if (repair.is(By::any_cuda_build)) return true;
    return torch == nullptr || !torch->version || !build.on_pypi || !build.version.starts_with(*torch->version);
}

/// The fix says so, and any selection that spares the package has been tried first.
bool is_left_behind(const Finding& finding, const Selection& selection) {
    return includes(selection.wake.left_behind, finding.subject) ||
           includes(selection.wake.left_behind, finding.framework);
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
               const bool by_the_install = change.selection && !is_left_behind(finding, *change.selection) &&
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

namespace {

bool is_install_in_place(const Change& change) {
    return change.selection && !change.driver_branch && !change.new_python;
}

void choose_change(Finding& finding, const Findings& findings, const Situation& view, const Preferences& preferences) {
    const auto search = search_for(view);
    const MachineLimits& limits = search.limits();
    const auto changes = changes_to_try(search, finding, view, preferences);
    const Situation torchs = with_torch_in_view(view);
    const auto spelled = [&](const Change& one) {
        return fix_for(one, limits, one.torch() != nullptr ? torchs : view, preferences);
    };
    const auto works = [&](const Change& candidate) { return clears(candidate, finding, findings, view); };
    const auto broken = [&](const Change& candidate) {
        const auto& dependences = view.facts.dependences;
        if (dependences.empty() || !is_install_in_place(candidate)) return Dependences{};
        const Exchange named = named_in(spelled(candidate));
        auto harm = broken_by(named, dependences);
        take_out_parts(harm, named, dependences);
        return harm;
    };
    auto change = std::ranges::find_if(changes, works);
    if (const auto harm = change == changes.end() ? Dependences{} : broken(*change); !harm.empty()) {
        // Another release is no gentle way round a library that is in the way.
        const bool needs_other_release = view.catalog.package(harm.front().package) != nullptr;
        const auto harmless = std::find_if(change + 1, changes.end(), [&](const Change& one) {
            return is_install_in_place(one) &&
                   (needs_other_release || one.selection->lead().version == change->selection->lead().version) &&
                   broken(one).empty() && works(one);
        });
        if (harmless != changes.end()) change = harmless;
    }
    if (change == changes.end()) {
        if (finding.fix) return;
        const auto at_fault = view.facts.hearsay ? "" : follower_at_fault(finding, view);
        finding.fix = at_fault.empty() ? no_fix(limits, view) : no_known_build(at_fault, view);
        return;
    }
    finding.fix = spelled(*change);
    if (!change->new_python) warn_of_breakage(*finding.fix, view.facts.dependences);
    add_reservations(finding, *change, limits, torchs);
    if (!change->visible_devices || !view.catalog.causes.of(finding).repair.is(By::hiding_a_gpu)) return;
    // Hiding a GPU costs nothing, but one build for all would keep it.
    const auto other = std::find_if(change + 1, changes.end(),
                                    [&](const Change& one) { return is_install_in_place(one) && works(one); });
    if (other != changes.end()) finding.alternative = spelled(*other);
}

/// A PyTorch whose release the text does not give is left alone, since any other would be a guess.
std::optional<Fix> companion_for_unknown_torch(const Finding& finding, const Situation& view,
                                               const Preferences& preferences) {
    if (!view.facts.hearsay || view.torch == nullptr || view.torch->version || !view.torch->cuda ||
        !is_torch_companion(finding.subject))
        return std::nullopt;
    const auto index = preferences.index_of(*view.catalog.package("torch")) + "/" + variant_of_cuda(*view.torch->cuda);
    return Fix{
        .summary = msg("keep PyTorch, and install the {package} made for it, by running this in that environment",
                       {{"package", finding.subject}}),
        .commands = {Command::of({"cuwhy", "fix"})},
        .remarks = {msg("Or by hand, with the release that goes with your torch.__version__: pip install --no-deps "
                        "--force-reinstall {package}==RELEASE --index-url {url}",
                        {{"package", finding.subject}, {"url", index}})}};
}

/// A cause's own words for an extension tell how to compile it. Where the catalog has its builds, one may cure it.
bool has_a_ready_build(const Finding& finding, const Situation& view) {
    const auto stage = view.catalog.causes.of(finding).stage;
    const Package* package = view.facts.package(finding.subject);
    return finding.fix && finding.wants.empty() && finding.severity != Severity::note && !finding.only_from_symptom &&
           !view.facts.hearsay && (stage == diagnose::Stage::code || stage == diagnose::Stage::packages) &&
           package != nullptr && package->runs_on_torch() &&
           (package->needs_torch || Request::of({package->name}, view.catalog));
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
    for (auto& finding : findings) {
        if (is_its_own(finding) && has_a_ready_build(finding, view))
            choose_change(finding, findings, view, preferences);
        if (!wants_fix(finding)) continue;
        const auto stage = view.catalog.causes.of(finding).stage;
        if (stage == diagnose::Stage::installing)
            finding.fix = fix_refused_install(finding, findings, view, preferences);
        if (stage == diagnose::Stage::libraries)
            finding.fix =
                finding.only_from_symptom ? named_library_fix(view, preferences) : library_fix(view, preferences);
        if (finding.fix) continue;
        finding.fix = companion_for_unknown_torch(finding, view, preferences);
        if (!finding.fix) choose_change(finding, findings, view, preferences);
    }
}

}  // namespace

std::optional<Change> gentlest_install(const Finding& finding, const Findings& findings, const Situation& view,
                                       const Preferences& preferences) {
    for (auto& change : changes_to_try(search_for(view), finding, view, preferences)) {
        if (change.selection && clears(change, finding, findings, view)) return std::move(change);
    }
    return std::nullopt;
}

void attach_fixes(Findings& findings, const Situation& situation, const Preferences& preferences) {
    search_in(situation, true, findings, preferences);
    for (const auto& view : situation.other_views()) search_in(view, false, findings, preferences);
    for (auto& finding : findings) {
        add_confirmation(finding, situation);
        if (finding.fix) name_the_applications_python(*finding.fix, situation);
        if (finding.fix) use_addresses(*finding.fix, preferences);
        if (finding.alternative) use_addresses(*finding.alternative, preferences);
    }
}

}  // namespace cuwhy::remedy
