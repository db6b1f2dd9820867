#include "remedy/wanted.h"

#include "base/text.h"
#include "remedy/by_hand.h"
#include "remedy/change_fix.h"
#include "remedy/driver_fix.h"
#include "remedy/followers.h"
#include "remedy/install_fix.h"
#include "remedy/no_pick.h"

namespace cuwhy::remedy {
namespace {

const Package* installed_as(const catalog::PackageFile& file, const Facts& facts) {
    if (!facts.packages) return nullptr;
    const auto found = std::ranges::find_if(*facts.packages, [&](const Package& package) {
        return package.name == file.name || file.has_distribution(package.name);
    });
    return found == facts.packages->end() ? nullptr : &*found;
}

class WantedInstall {
public:
    WantedInstall(Finding& finding, const Situation& situation, const Preferences& preferences)
        : finding_(&finding),
          fix_(&*finding.fix),
          situation_(&situation),
          preferences_(&preferences),
          plain_({}, MachineLimits(situation), installed_companions(situation.facts)) {}

    void run() {
        Requests requests;
        Words unlisted;
        for (const auto& text : finding_->wants) {
            const auto required = catalog::RequiredPackage::parse(text);
            if (!required) continue;
            const auto request = Request::of(*required, situation_->catalog);
            if (request && !is_past_the_catalog(*request)) {
                if (!mend_extension(*request)) requests.push_back(*request);
                continue;
            }
            // It is there already, so only a newer one can be meant.
            if (required->name == "pip") unlisted.insert(unlisted.begin(), "--upgrade");
            unlisted.push_back(required->text());
        }
        if (!requests.empty() && !install_builds(requests)) return;
        if (!unlisted.empty()) append(fix_->commands, put_back(unlisted, "", *situation_, *preferences_).commands);
    }

private:
    [[nodiscard]] const MachineLimits& limits() const { return plain_.limits(); }

    [[nodiscard]] bool is_past_the_catalog(const Request& request) const {
        const auto& builds = situation_->catalog.builds_of(request.package->name);
        return !builds.empty() && request.range.lies_above(builds.back().version);
    }

    /// One that names the GPU is left out where that is not known.
    void set_rebuild_variables(const catalog::PackageFile& package) {
        const auto& gpus = limits().gpus();
        for (const auto& [name, pattern] : package.rebuild_variables) {
            if (gpus.empty() && contains(pattern, "{")) continue;
            const Capability gpu = gpus.empty() ? Capability{} : *gpus.front().capability;
            const auto value = replace_all(replace_all(pattern, "{capability}", gpu.text()), "{generation}",
                                           std::to_string(gpu.generation()));
            fix_->commands.push_back({Command::Kind::set, {name, value}});
        }
    }

    /// No build can be named, so the installer chooses. PyTorch is held in place where its release is known.
    void upgrade_beside_unknown_torch(const Request& request) {
        const Package* torch = situation_->facts.package("torch");
        const bool can_hold =
            torch != nullptr && torch->version && torch->version->size() > 2 && !torch->version->is_prerelease();
        // Then the newest would bring another PyTorch.
        if (!can_hold && request.package->decides_torch && situation_->facts.hearsay && request.range.text().empty())
            return;
        Words arguments{"--upgrade", request.text()};
        if (can_hold) arguments.push_back("torch==" + torch->version->text());
        append(fix_->commands, put_back(arguments, "", *situation_, *preferences_).commands);
    }

    /// What is compiled against PyTorch must suit the one that is there, and an installer takes a build for another
    /// for the same thing. False where the search has to decide.
    bool mend_extension(const Request& request) {
        const auto& package = *request.package;
        const Builds builds = request.is_torchs() ? Builds{} : plain_.with(Requests{request}).candidates(package.name);
        if (std::ranges::none_of(builds, &Build::needs_torch)) return false;
        // Where nothing has code for the GPU, the search says so.
        if (!std::ranges::any_of(builds, [&](const Build* build) { return limits().suits_the_gpus(*build); }))
            return false;
        if (builds.front()->from_source) {
            set_rebuild_variables(package);
            const Words again{"--no-build-isolation", "--no-cache-dir", "--force-reinstall", "--no-deps",
                              builds.front()->distribution + request.range.text()};
            append(fix_->commands, put_back(again, "", *situation_, *preferences_).commands);
            fix_->remarks.insert(fix_->remarks.begin(), {package.rebuild_remark, {}});
            return true;
        }
        if (situation_->torch_row == nullptr) {
            // Where its own code lacks the GPU, an application moves with the PyTorch that it pins.
            if (package.decides_torch && !package.variants_from &&
                situation_->catalog.causes.of(*finding_).stage == diagnose::Stage::code)
                return false;
            upgrade_beside_unknown_torch(request);
            return true;
        }
        const Build& torch = *situation_->torch_row;
        const auto stack = plain_.with(Requests{request}).best({}, &torch);
        auto release = stack ? std::optional(stack->others.front()->version) : std::nullopt;
        const auto its_own = torch.goes_with(package.name);
        const bool index_has_it = its_own && package.has_variants(*its_own) && request.range.admits(*its_own);
        const auto is_its_own = [&](const Build* build) { return pep440_order(build->version, *its_own) == 0; };
        const auto row = index_has_it ? std::ranges::find_if(builds, is_its_own) : builds.end();
        const bool takes_its_own = index_has_it && (row == builds.end() || limits().suits_the_gpus(**row));
        if (takes_its_own) release = its_own;
        if (!release) return true;
        const Package* there = installed_as(package, situation_->facts);
        if (!takes_its_own && (there == nullptr || there->version.value_or().text() != release->text())) return false;

        // PyPI's build goes with PyPI's PyTorch.
        const bool needs_index = takes_its_own && (!torch.on_pypi || situation_->facts.hearsay);
        const auto index = needs_index ? preferences_->index_of(*torch.package) + "/" + torch.variant : "";
        const auto& name = builds.front()->distribution;
        const Words again{"--no-deps", "--force-reinstall", name + "==" + release->text()};
        fix_->summary = msg("install {package} {version}, which was made for this PyTorch",
                            {{"package", package.product}, {"version", release->text()}});
        fix_->install.push_back({name, release->text(), needs_index ? torch.variant : ""});
        append(fix_->commands, put_back(again, index, *situation_, *preferences_).commands);
        fix_->remarks.clear();
        return true;
    }

    /// The requests, made stricter in the ways that are safer, the safest first.
    [[nodiscard]] std::vector<Requests> safer_forms_of(const Requests& requests) const {
        // A text leaves out much, and the newest CUDA asks most of a machine, and of what is installed.
        const bool is_a_guess = situation_->facts.hearsay || limits().gpus().empty() || limits().driver_is_assumed();
        const Build* torch = situation_->torch_row;
        const int settled_cuda = torch != nullptr ? torch->cuda.value_or(Version{})[0]
                                                  : situation_->catalog.cuda_releases.back().version[0] - 1;
        Requests same_release = requests;
        Requests same_cuda = requests;
        for (size_t index = 0; index < requests.size(); ++index) {
            const Package* there = installed_as(*requests[index].package, situation_->facts);
            auto& cuda = same_cuda[index].cuda;
            if (!cuda && there != nullptr && there->cuda) cuda = (*there->cuda)[0];
            if (!cuda && is_a_guess) cuda = settled_cuda;
            same_release[index].cuda = cuda;
            if (there != nullptr && there->version && requests[index].range.admits(*there->version))
                same_release[index].range = VersionRange::parse("==" + there->version->text()).value_or(VersionRange{});
        }
        return {same_release, same_cuda};
    }

    /// The releases around a build's that an installer may choose among: none that the search rules out.
    [[nodiscard]] std::string range_around(const Build& chosen, const Request& request) const {
        Words conditions;
        if (!request.range.text().empty()) conditions.push_back(request.range.text());
        const auto is_a_choice = [&](const Build& other) {
            return other.on_pypi && other.distribution == chosen.distribution &&
                   request.range.admits_some_build_of(other.version) &&
                   (other.extra == chosen.extra || !chosen.package->needs_extra);
        };
        // On another platform too: this one may then have that release without CUDA.
        const bool ends_early = std::ranges::any_of(
            situation_->catalog.builds_of(chosen.package->name),
            [&](const Build& other) { return other.version > chosen.version && is_a_choice(other); });
        const Build* oldest = &chosen;
        for (const Build* other : plain_.candidates(chosen.package->name)) {
            if (other->version >= chosen.version || !is_a_choice(*other)) continue;
            if (plain_.objection_to(*other) || (ends_early && other->extra != chosen.extra)) {
                conditions.push_back(">=" + oldest->version.text());
                break;
            }
            oldest = other;
        }
        if (ends_early) conditions.push_back("<=" + chosen.version.text());
        return join(conditions, ",");
    }

    /// For an unknown Python, the installer must choose the release.
    void leave_releases_open(const Requests& requests, Selection& selection) const {
        for (const auto& request : requests) {
            for (auto& [install, build, requirement] : selection.items) {
                if (build == nullptr || build->package != request.package || !build->run) continue;
                requirement = std::string(before(requirement, "==")) + range_around(*build, request);
                // The release that is there may be from before the extra.
                const bool lacks_code = situation_->catalog.causes.of(*finding_).stage == diagnose::Stage::code &&
                                        !finding_->symptom.empty();
                if ((request.package->needs_extra || lacks_code) && request.range.text().empty())
                    selection.upgrades = true;
            }
        }
    }

    bool install_builds(const Requests& requests) {
        const auto channels = channels_for(*situation_, *preferences_);
        const auto brings_all = [&](const Stack& stack) {
            return std::ranges::all_of(stack.others,
                                       [&](const Build* one) { return is_whole(*one, situation_->catalog); });
        };
        auto forms = safer_forms_of(requests);
        forms.push_back(requests);
        for (const auto& form : forms) {
            const auto search = plain_.with(form);
            const auto stack = search.best(channels, situation_->torch_row);
            if (!stack || (!brings_all(*stack) && &form != &forms.back())) continue;
            auto selection = Followers(*situation_).select(search, *stack);
            if (!limits().python()) leave_releases_open(form, selection);
            take(install_fix(selection, std::nullopt, *situation_, *preferences_));
            // What the cause's own words promise, such a build does not do.
            if (!brings_all(*stack) || fix_->summary.empty()) fix_->summary = summary_of(selection, {}, *situation_);
            for (const Build* build : stack->others) fix_->remarks.push_back(remark_on(*build, stack->torch));
            if (stack->torch == nullptr && !stack->lead().extra.empty() &&
                situation_->facts.package("torch") != nullptr)
                fix_->remarks.push_back(
                    msg("It can replace libraries that PyTorch uses. A separate environment for each is safer."));
            if (limits().driver_is_assumed())
                fix_->remarks.push_back(needs_driver(limits().driver_range(stack->cuda())));
            warn_of_breakage(*fix_, situation_->facts.dependences);
            return true;
        }
        auto nothing = why_nothing_fits(plain_.with(requests), *situation_, *preferences_);
        *fix_ = nothing.fix.value_or(Fix{.summary = msg("leave it out, or use another machine")});
        finding_->evidence.push_back({msg("Also"), nothing.summary, ""});
        append(finding_->evidence, std::move(nothing.evidence));
        return false;
    }

    void take(Fix install) {
        append(fix_->install, std::move(install.install));
        append(fix_->removes, std::move(install.removes));
        append(fix_->commands, std::move(install.commands));
        append(fix_->remarks, std::move(install.remarks));
        if (install.confirm) fix_->confirm = std::move(install.confirm);
    }

    Finding* finding_;
    Fix* fix_;
    const Situation* situation_;
    const Preferences* preferences_;
    /// It has no requests.
    BuildSearch plain_;
};

}  // namespace

void install_wanted(Finding& finding, const Situation& situation, const Preferences& preferences) {
    if (!finding.fix) finding.fix.emplace();
    WantedInstall(finding, situation, preferences).run();
    if (finding.fix->summary.empty())
        finding.fix->summary = msg("install {packages}", {{"packages", join(finding.wants, ", ")}});
}

}  // namespace cuwhy::remedy
