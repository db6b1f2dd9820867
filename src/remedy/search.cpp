#include "remedy/search.h"

#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evaluator.h"
#include "remedy/addresses.h"
#include "remedy/by_hand.h"
#include "remedy/changes_to_try.h"
#include "remedy/confirm.h"
#include "remedy/driver_fix.h"
#include "remedy/followers.h"
#include "remedy/harm.h"
#include "remedy/install_fix.h"
#include "remedy/library_fix.h"
#include "remedy/named_library_fix.h"
#include "remedy/no_fix.h"
#include "remedy/refused_install.h"
#include "remedy/wanted.h"

namespace cuwhy::remedy {
namespace {

using diagnose::Findings;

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
    if (change.torch()->version < Version{1, 4} &&
        (situation.torch == nullptr || situation.torch->version.value_or({2}) >= Version{1, 4}))
        finding.fix->remarks.push_back(msg(
            "Few programs run with so old a PyTorch. The others need a newer GPU, a build from source, or the CPU."));
    const bool other_release =
        situation.torch == nullptr || change.torch()->version != situation.torch->version.value_or();
    const auto range = limits.driver_range(situation.build.cuda);
    if (situation.catalog.causes.of(finding).repair.is(By::newer_driver) && other_release && !range.empty() &&
        situation.build.cuda && std::ranges::none_of(situation.gpus, &resolve::JudgedGpu::lacks_code)) {
        finding.fix->remarks.push_back(
            msg("To keep this PyTorch instead, have the driver updated: {range}.", {{"range", describe(range)}}));
    }
}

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
