#include "remedy/followers.h"

#include <algorithm>

#include "base/text.h"
#include "remedy/series_distance.h"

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

bool is_application(const catalog::PackageFile* file) {
    return file != nullptr && file->decides_torch && !file->variants_from;
}

bool has_its_torch(const Package& package, const Package& torch) {
    return !torch.version || package.needs_torch.value_or().admits_some_build_of(torch.version->release());
}

/// Its kernels are optional, or it gets by with another PyTorch than it asks for. Only compiled code, or an
/// application's pin, makes a requirement more than its authors' caution.
bool can_do_without(const Package& package, const catalog::PackageFile* file, const Package& torch) {
    if (file != nullptr && file->has_optional_kernels) return true;
    const VersionRange range = package.needs_torch.value_or();
    if (has_its_torch(package, torch) || (is_application(file) && range.pin())) return false;
    return !package.extends_torch || (package.has_stable_abi && !range.lies_above(*torch.version));
}

Dependences declared_by(const Package& package, bool only_those_met, const Facts& facts) {
    Dependences declared;
    std::ranges::copy_if(facts.dependences, std::back_inserter(declared),
                         [&](const Dependence& one) { return one.by == package.name; });
    if (!only_those_met) append(declared, package.requirements);
    if (!only_those_met && package.needs_torch) declared.push_back({package.name, "torch", *package.needs_torch});
    std::erase_if(declared, [](const Dependence& one) { return one.is_optional || !is_of_torchs_set(one.package); });
    return declared;
}

/// True too where either is not known.
bool has_major(const Build& build, std::optional<int> cuda) {
    return !cuda || !build.cuda || (*build.cuda)[0] == *cuda;
}

bool is_release_of(const Build& build, const Version& release) {
    return build.is_a_series() ? build.covers(release) : build.version.text() == release.text();
}

/// The installed release, then outwards by series. They come with the newest first, and keep that order within one.
void sort_around(Builds& builds, const Version& installed) {
    const SeriesDistance distance(builds, installed);
    std::ranges::stable_sort(builds, {}, [&](const Build* build) {
        return std::pair(!is_release_of(*build, installed), distance.to(*build));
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
    for (const auto& dependence : situation.facts.dependences) add_unread(dependence);
    std::ranges::stable_partition(followers_, &Follower::is_application);
}

bool Followers::has(std::string_view name) const {
    return std::ranges::find(followers_, name, &Follower::name) != followers_.end();
}

void Followers::add(const Package& package, bool is_at_fault) {
    const auto* file = situation_->catalog.package(package.name);
    if (is_of_torchs_set(package.name) || (file != nullptr && file->released_with_torch)) return;
    const Package& torch = *situation_->torch;
    const bool is_optional = !is_at_fault && can_do_without(package, file, torch);
    Follower follower{.name = package.name,
                      .version = package.version.value(),
                      .declared = declared_by(package, is_optional, situation_->facts),
                      .is_application = is_application(file)};
    if (file != nullptr && is_from_pypi(package)) follower.builds = search_.candidates(file->name);
    // To compile takes an hour and a toolkit, so that is never done in passing.
    std::erase_if(follower.builds, [](const Build* build) { return build->from_source; });
    if (!package.extends_torch && follower.declared.empty() &&
        std::ranges::none_of(follower.builds, &Build::needs_torch))
        return;
    if (follower.version) sort_around(follower.builds, *follower.version);

    const Follower tied = with_ties(follower, package);
    // What its rows alone speak against may well work, and must not drag PyTorch elsewhere.
    const bool is_left_in_peace = !is_at_fault && !tied.suited_before && has_its_torch(package, torch);
    followers_.push_back(is_optional || is_left_in_peace ? follower : tied);
}

void Followers::add_unread(const Dependence& dependence) {
    const auto* file = situation_->catalog.package(dependence.package);
    if (file == nullptr || !file->mostly_on_cpu || dependence.is_optional || has(dependence.package) ||
        situation_->facts.package(dependence.package) != nullptr)
        return;
    Follower follower{.name = dependence.package, .builds = search_.candidates(file->name), .is_unread = true};
    std::ranges::copy_if(follower.builds, std::back_inserter(follower.own), [&](const Build* build) {
        return build->needs_torch() && dependence.range.admits_some_build_of(build->version);
    });
    if (!follower.own.empty()) followers_.push_back(std::move(follower));
}

Followers::Follower Followers::with_ties(Follower follower, const Package& package) const {
    const Package& torch = *situation_->torch;
    std::ranges::copy_if(follower.builds, std::back_inserter(follower.own), [&](const Build* build) {
        return package.version && build->distribution == package.name && is_release_of(*build, *package.version);
    });
    if (package.cuda) follower.cuda = (*package.cuda)[0];
    // Another index can have the same release for another CUDA.
    if (follower.own.size() == 1 && !has_major(*follower.own.front(), follower.cuda)) follower.own.clear();

    const bool is_only_named = situation_->facts.hearsay && follower.own.empty();
    const bool is_compiled_for_it = package.extends_torch && !package.libraries.empty() && !package.has_stable_abi;
    if (is_only_named && torch.cuda && !follower.cuda) follower.cuda = (*torch.cuda)[0];
    follower.is_tied_to_series = is_only_named || (is_compiled_for_it && has_its_torch(package, torch));
    follower.suited_before =
        has_its_torch(package, torch) && (situation_->torch_row == nullptr || suits(follower, *situation_->torch_row));
    return follower;
}

bool Followers::suits(const Follower& follower, const Build& torch) const {
    if (!meets(torch, follower.declared)) return false;
    if (!follower.own.empty())
        return std::ranges::any_of(follower.own,
                                   [&](const Build* row) { return search_.can_join(*row, Stack::of(torch)); });
    const auto& before = situation_->torch->version;
    return has_major(torch, follower.cuda) &&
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
        const bool is_there = follower.version && build->distribution == follower.name &&
                              is_release_of(*build, *follower.version) &&
                              (by_another_release || !follower.own.empty() || has_major(*build, follower.cuda));
        return !is_there && std::ranges::none_of(situation_->facts.dependences, refuses_it) &&
               search.add(*build, stack);
    });
}

void Followers::settle(const Follower& follower, const BuildSearch& search, bool must_move, Stack& stack,
                       Selection::Wake& wake) const {
    const Build& torch = *stack.torch;
    if (!must_move && suits(follower, torch)) {
        keep(follower, stack, wake);
    } else if (!follower.is_unread && came_with(follower.name, wake)) {
        // One without GPU code does no harm, and the installer replaces it if it is still needed.
        if (situation_->facts.package(follower.name) != nullptr) wake.dropped.push_back(follower.name);
    } else if (replace(follower, search, must_move, wake.moved, stack)) {
        wake.moved.push_back(follower.name);
        wake.cost += follower.is_application ? kApplicationMoves : kExtensionMoves;
    } else {
        leave_behind(follower, torch, wake);
    }
}

Selection Followers::select(const BuildSearch& search, Stack stack, std::string_view replaced) const {
    if (stack.torch == nullptr || followers_.empty()) return search.select(stack);
    const Build& torch = *stack.torch;
    const Package& present = *situation_->torch;
    Selection::Wake wake;
    if (torch.version != present.version.value_or()) wake.cost += kTorchMoves;
    if (!situation_->has_torch_of(torch) && torch.status != Build::Status::stable) wake.cost += kTorchIsUnstable;

    for (const auto& follower : followers_) {
        if (includes_build_of(stack.others, situation_->catalog.package(follower.name))) {
            wake.moved.push_back(follower.name);
        } else if (!stack.keeps_torch) {
            settle(follower, search, follower.name == replaced, stack, wake);
        }
    }
    if (present.cuda && !has_major(torch, (*present.cuda)[0])) drop_what_came_along(wake);

    Selection selection = search.select(stack);
    // Named again, an application has the installer put back all else that it requires.
    for (const auto& follower : followers_) {
        if (!follower.is_application || !follower.version || !includes(wake.mended, follower.name) ||
            situation_->facts.hearsay)
            continue;
        const auto& release = follower.version->text();
        selection.items.push_back({{follower.name, release, ""}, nullptr, follower.name + "==" + release});
    }
    selection.wake = std::move(wake);
    return selection;
}

}  // namespace cuwhy::remedy
