#include "remedy/followers.h"

#include <algorithm>

#include "base/text.h"

namespace cuwhy::remedy {
namespace {

// What each disturbance costs. An extension gives way to PyTorch, and PyTorch to an application.
constexpr int kExtensionMoves = 1;
constexpr int kMayNotLoad = 1;
constexpr int kTorchMoves = 2;
constexpr int kTorchIsUnstable = 3;
constexpr int kApplicationMoves = 6;
constexpr int kBreaks = 100;

bool is_of_torchs_set(std::string_view name) { return name == "torch" || is_torch_companion(name); }

/// The catalog's rows say nothing of a build from conda, from a folder, or with a tag of its own.
bool is_from_pypi(const Package& package) {
    return package.installer != Installer::conda && package.site != Site::editable &&
           (package.version.value_or().local().empty() || !package.variant().empty());
}

bool is_release_of(const Build& build, const Version& release) {
    return build.is_a_series() ? build.covers(release) : build.version.text() == release.text();
}

/// The installed release, then outwards by series. They come with the newest first, and keep that order within one.
void sort_around(Builds& builds, const Version& installed) {
    std::set<Version> series{installed.series()};
    for (const Build* build : builds) series.insert(build->version.series());
    const auto position = [&](const Version& version) {
        return std::distance(series.begin(), series.find(version.series()));
    };
    std::ranges::stable_sort(builds, {}, [&](const Build* build) {
        return std::pair(!is_release_of(*build, installed), std::abs(position(build->version) - position(installed)));
    });
}

bool meets(const Build& torch, const Dependence& dependence) {
    const auto version = dependence.package == "torch" ? torch.version : torch.goes_with(dependence.package);
    return !version || dependence.range.admits_some_build_of(*version);
}

}  // namespace

Situation with_torch_in_view(const Situation& view) {
    return view.torch != nullptr || view.views(Framework::program) || view.facts.package("torch") == nullptr
               ? view
               : Situation(view.facts, view.catalog);
}

Followers::Followers(const Situation& situation, const std::string& at_fault)
    : situation_(&situation), search_({}, MachineLimits(situation), {}) {
    if (situation.torch == nullptr) return;
    for (const auto& package : *situation.facts.packages) add(package, package.name == at_fault);
    for (const auto& dependence : situation.facts.dependences) {
        if (is_of_torchs_set(dependence.package) && !has(dependence.by)) add({.name = dependence.by}, false);
    }
    std::ranges::stable_partition(followers_, &Follower::is_application);
}

bool Followers::has(std::string_view name) const {
    return std::ranges::find(followers_, name, &Follower::name) != followers_.end();
}

void Followers::add(const Package& package, bool is_at_fault) {
    const auto* file = situation_->catalog.package(package.name);
    if (is_of_torchs_set(package.name) || (file != nullptr && file->released_with_torch)) return;
    const Package& torch = *situation_->torch;
    const VersionRange& range = package.needs_torch.value_or();
    const bool is_met = !torch.version || range.admits_some_build_of(torch.version->release());
    // Only compiled code makes an unmet requirement more than its authors' caution.
    const bool gets_by = !is_met && (!package.extends_torch || (package.has_stable_abi && !range.lies_above(*torch.version)));
    const bool is_optional = !is_at_fault && (gets_by || (file != nullptr && file->has_optional_kernels));
    Follower follower{.name = package.name, .version = package.version.value()};

    std::ranges::copy_if(situation_->facts.dependences, std::back_inserter(follower.declared),
                         [&](const Dependence& one) { return one.by == package.name && is_of_torchs_set(one.package); });
    for (const auto& required : package.requirements) {
        if (is_torch_companion(required.package) && !required.is_optional && !is_optional) follower.declared.push_back(required);
    }
    if (package.needs_torch && !is_optional) follower.declared.push_back({package.name, "torch", *package.needs_torch});

    if (file != nullptr && is_from_pypi(package)) follower.builds = search_.candidates(file->name);
    // To compile takes an hour and a toolkit, so that is never done in passing.
    std::erase_if(follower.builds, [](const Build* build) { return build->from_source; });
    const bool rows_need_torch = std::ranges::any_of(follower.builds, &Build::needs_torch);
    if (!rows_need_torch && !package.extends_torch && follower.declared.empty()) return;
    follower.is_application = file != nullptr && file->decides_torch && !file->variants_from;

    if (follower.version) {
        sort_around(follower.builds, *follower.version);
        std::ranges::copy_if(follower.builds, std::back_inserter(follower.own), [&](const Build* build) {
            return build->distribution == package.name && is_release_of(*build, *follower.version);
        });
    }
    // Another index can have the same release for another CUDA.
    if (follower.own.size() == 1 && package.cuda && follower.own.front()->cuda.value_or(*package.cuda)[0] != (*package.cuda)[0])
        follower.own.clear();
    if (package.cuda) follower.cuda = (*package.cuda)[0];
    const bool is_only_named = situation_->facts.hearsay && follower.own.empty();
    if (is_only_named && torch.cuda && !follower.cuda) follower.cuda = (*torch.cuda)[0];
    follower.is_tied_to_series = is_only_named || (package.extends_torch && !package.libraries.empty() && is_met && !package.has_stable_abi);

    Stack present{.torch = situation_->torch_row};
    follower.suited_before = is_met && (present.torch == nullptr || suits(follower, search_, present));
    // What its rows alone speak against may well work, and must not drag PyTorch elsewhere.
    if (is_optional || (!follower.suited_before && is_met && !is_at_fault))
        follower = {.name = follower.name, .version = follower.version, .declared = follower.declared, .builds = follower.builds};
    followers_.push_back(std::move(follower));
}

bool Followers::suits(const Follower& follower, const BuildSearch& search, Stack& stack) const {
    const Build& torch = *stack.torch;
    // A row has the pins on the companions too, and the search may be able to meet those.
    const auto is_met = [&](const Dependence& one) {
        return meets(torch, one) || (one.package != "torch" && !follower.own.empty() && one.range.pin());
    };
    if (!std::ranges::all_of(follower.declared, is_met)) return false;
    if (!follower.own.empty()) {
        const auto row = std::ranges::find_if(
            follower.own, [&](const Build* build) { return search.can_join(*build, Stack::of(torch)); });
        if (row != follower.own.end()) stack.kept.push_back(*row);
        return row != follower.own.end();
    }
    const auto& before = situation_->torch->version;
    return follower.cuda.value_or(torch.cuda.value_or(Version{})[0]) == torch.cuda.value_or(Version{})[0] &&
           (!follower.is_tied_to_series || (before && before->series() == torch.version.series()));
}

bool Followers::is_pinned_by(const Follower& follower, const std::vector<std::string>& owners) const {
    return std::ranges::any_of(situation_->facts.dependences, [&](const Dependence& one) {
        return one.package == follower.name && one.range.pin() && includes(owners, one.by);
    });
}

bool Followers::replace(const Follower& follower, const BuildSearch& search, bool by_another_release,
                        const std::vector<std::string>& moved, Stack& stack) const {
    return std::ranges::any_of(follower.builds, [&](const Build* build) {
        const auto refuses_it = [&](const Dependence& one) {
            return one.package == follower.name && !includes(moved, one.by) &&
                   !one.range.admits_some_build_of(build->version);
        };
        // Its own metadata has the last word on the release that is there.
        const bool is_there = follower.version && build->distribution == follower.name &&
                              is_release_of(*build, *follower.version) &&
                              (by_another_release || !follower.own.empty() ||
                               follower.cuda.value_or(build->cuda.value_or(Version{})[0]) == build->cuda.value_or(Version{})[0]);
        return !is_there && std::ranges::none_of(situation_->facts.dependences, refuses_it) && search.add(*build, stack);
    });
}

Selection Followers::select(const BuildSearch& search, Stack stack, std::string_view replaced) const {
    if (stack.torch == nullptr || followers_.empty()) return search.select(stack);
    const Build& torch = *stack.torch;
    const bool torch_stays = situation_->has_torch_of(torch);
    Selection::Wake wake;
    if (!torch_stays && torch.version != situation_->torch->version.value_or()) wake.cost += kTorchMoves;
    if (!torch_stays && torch.status != Build::Status::stable) wake.cost += kTorchIsUnstable;

    for (const auto& follower : followers_) {
        const auto& name = follower.name;
        if (includes_build_of(stack.others, situation_->catalog.package(name))) {
            wake.moved.push_back(name);
        } else if (is_pinned_by(follower, wake.moved)) {
            wake.left_to_installer.push_back(name);
        } else if (name != replaced && (stack.keeps_torch || suits(follower, search, stack))) {
            if (!follower.suited_before && !stack.keeps_torch) wake.mended.push_back(name);
        } else if (replace(follower, search, name == replaced, wake.moved, stack)) {
            wake.moved.push_back(name);
            wake.cost += follower.is_application ? kApplicationMoves : kExtensionMoves;
        } else {
            const bool is_declared =
                !std::ranges::all_of(follower.declared, [&](const Dependence& one) { return meets(torch, one); });
            wake.left_behind.push_back(name);
            if (!is_declared && !follower.own.empty()) wake.without_a_build.push_back(name);
            wake.cost += is_declared || !follower.own.empty() || follower.is_application ? kBreaks : kMayNotLoad;
        }
    }
    Selection selection = search.select(stack);
    for (const Build* build : stack.kept) wake.unharmed.push_back(build->distribution);
    selection.wake = std::move(wake);
    return selection;
}

}  // namespace cuwhy::remedy
