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

bool meets(const Build& torch, const Dependences& declared) {
    // One that pins PyTorch too has been tried with that pair.
    const bool pins_torch =
        std::ranges::any_of(declared, [](const Dependence& one) { return one.package == "torch" && one.range.pin(); });
    return std::ranges::all_of(declared, [&](const Dependence& one) {
        const auto version = one.package == "torch" ? torch.version : torch.goes_with(one.package);
        // Another companion than the one that came out with this PyTorch is known to exist only on PyPI.
        return !version || one.range.admits_some_build_of(*version) ||
               (one.package != "torch" && one.range.pin() && torch.on_pypi && pins_torch);
    });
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
    const bool is_application = file != nullptr && file->decides_torch && !file->variants_from;
    const VersionRange& range = package.needs_torch.value_or();
    const bool is_met = !torch.version || range.admits_some_build_of(torch.version->release());
    // Only compiled code makes an unmet requirement more than its authors' caution.
    const bool gets_by = !is_met && !(is_application && range.pin()) &&
                         (!package.extends_torch || (package.has_stable_abi && !range.lies_above(*torch.version)));
    const bool is_optional = !is_at_fault && (gets_by || (file != nullptr && file->has_optional_kernels));
    Follower follower{.name = package.name, .version = package.version.value(), .is_application = is_application};

    std::ranges::copy_if(situation_->facts.dependences, std::back_inserter(follower.declared),
                         [&](const Dependence& one) {
                             return one.by == package.name && is_of_torchs_set(one.package) && !one.is_optional;
                         });
    for (const auto& required : package.requirements) {
        if (is_torch_companion(required.package) && !required.is_optional && !is_optional)
            follower.declared.push_back(required);
    }
    if (package.needs_torch && !is_optional) follower.declared.push_back({package.name, "torch", *package.needs_torch});

    if (file != nullptr && is_from_pypi(package)) follower.builds = search_.candidates(file->name);
    // To compile takes an hour and a toolkit, so that is never done in passing.
    std::erase_if(follower.builds, [](const Build* build) { return build->from_source; });
    const bool rows_need_torch = std::ranges::any_of(follower.builds, &Build::needs_torch);
    if (!rows_need_torch && !package.extends_torch && follower.declared.empty()) return;

    if (follower.version) {
        sort_around(follower.builds, *follower.version);
        std::ranges::copy_if(follower.builds, std::back_inserter(follower.own), [&](const Build* build) {
            return build->distribution == package.name && is_release_of(*build, *follower.version);
        });
    }
    // Another index can have the same release for another CUDA.
    if (follower.own.size() == 1 && package.cuda &&
        follower.own.front()->cuda.value_or(*package.cuda)[0] != (*package.cuda)[0])
        follower.own.clear();
    if (package.cuda) follower.cuda = (*package.cuda)[0];
    const bool is_only_named = situation_->facts.hearsay && follower.own.empty();
    if (is_only_named && torch.cuda && !follower.cuda) follower.cuda = (*torch.cuda)[0];
    follower.is_tied_to_series =
        is_only_named || (package.extends_torch && !package.libraries.empty() && is_met && !package.has_stable_abi);

    const Build* present = situation_->torch_row;
    follower.suited_before = is_met && (present == nullptr || suits(follower, *present));
    // What its rows alone speak against may well work, and must not drag PyTorch elsewhere.
    if (is_optional || (!follower.suited_before && is_met && !is_at_fault))
        follower = {.name = follower.name,
                    .version = follower.version,
                    .declared = follower.declared,
                    .builds = follower.builds,
                    .is_application = is_application};
    followers_.push_back(std::move(follower));
}

bool Followers::suits(const Follower& follower, const Build& torch) const {
    if (!meets(torch, follower.declared)) return false;
    if (!follower.own.empty())
        return std::ranges::any_of(follower.own,
                                   [&](const Build* row) { return search_.can_join(*row, Stack::of(torch)); });
    const auto& before = situation_->torch->version;
    return follower.cuda.value_or(torch.cuda.value_or(Version{})[0]) == torch.cuda.value_or(Version{})[0] &&
           (!follower.is_tied_to_series || (before && before->series() == torch.version.series()));
}

bool Followers::came_with(const std::string& name, const Selection::Wake& wake) const {
    const Package* package = situation_->facts.package(name);
    auto users = package != nullptr ? package->needed_by : std::vector<std::string>{};
    for (const auto& one : situation_->facts.dependences) {
        if (one.package == name && !one.is_optional) users.push_back(one.by);
    }
    return !users.empty() && std::ranges::all_of(users, [&](const std::string& user) {
        return includes(wake.moved, user) || includes(wake.dropped, user);
    });
}

void Followers::drop_what_came_along(Selection::Wake& wake) const {
    for (size_t count = SIZE_MAX; count != wake.dropped.size();) {
        count = wake.dropped.size();
        for (const auto& package : *situation_->facts.packages) {
            if (package.is_gpu_package && !includes(wake.moved, package.name) && came_with(package.name, wake))
                add_once(wake.dropped, package.name);
        }
    }
}

void Followers::keep(const Follower& follower, Stack& stack, Selection::Wake& wake) {
    for (const auto& one : follower.declared) stack.standing.push_back({one.package, "", one.range});
    if (!follower.own.empty()) {
        append(stack.standing, follower.own.front()->requirements);
        wake.unharmed.push_back(follower.name);
    }
    if (!follower.suited_before) wake.mended.push_back(follower.name);
}

void Followers::leave_behind(const Follower& follower, const Build& torch, Selection::Wake& wake) {
    const bool is_declared = !meets(torch, follower.declared);
    const bool is_known = !follower.own.empty() || follower.is_application;
    wake.left_behind.push_back(follower.name);
    if (is_known && (!is_declared || !follower.suited_before)) wake.without_a_build.push_back(follower.name);
    wake.strands_an_application = wake.strands_an_application || follower.is_application;
    wake.cost += is_declared || is_known ? kBreaks : kMayNotLoad;
}

bool Followers::replace(const Follower& follower, const BuildSearch& search, bool by_another_release,
                        const std::vector<std::string>& moved, Stack& stack) const {
    return std::ranges::any_of(follower.builds, [&](const Build* build) {
        const auto refuses_it = [&](const Dependence& one) {
            return one.package == follower.name && !one.is_optional && !includes(moved, one.by) &&
                   !one.range.admits_some_build_of(build->version);
        };
        // Its own metadata has the last word on the release that is there.
        const bool is_there =
            follower.version && build->distribution == follower.name && is_release_of(*build, *follower.version) &&
            (by_another_release || !follower.own.empty() ||
             follower.cuda.value_or(build->cuda.value_or(Version{})[0]) == build->cuda.value_or(Version{})[0]);
        return !is_there && std::ranges::none_of(situation_->facts.dependences, refuses_it) &&
               search.add(*build, stack);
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
        } else if (stack.keeps_torch) {
            continue;
        } else if (name != replaced && suits(follower, torch)) {
            keep(follower, stack, wake);
        } else if (came_with(name, wake)) {
            // One without GPU code does no harm, and the installer replaces it if it is still needed.
            if (situation_->facts.package(name) != nullptr) wake.dropped.push_back(name);
        } else if (replace(follower, search, name == replaced, wake.moved, stack)) {
            wake.moved.push_back(name);
            wake.cost += follower.is_application ? kApplicationMoves : kExtensionMoves;
        } else {
            leave_behind(follower, torch, wake);
        }
    }
    if (situation_->torch->cuda && (*situation_->torch->cuda)[0] != torch.cuda.value_or(Version{})[0])
        drop_what_came_along(wake);

    Selection selection = search.select(stack);
    // Named again, an application has the installer put back all else that it requires.
    for (const auto& follower : followers_) {
        if (follower.is_application && follower.version && includes(wake.mended, follower.name) &&
            !situation_->facts.hearsay)
            selection.items.push_back({{follower.name, follower.version->text(), ""},
                                       nullptr,
                                       follower.name + "==" + follower.version->text()});
    }
    selection.wake = std::move(wake);
    return selection;
}

}  // namespace cuwhy::remedy
