#include "remedy/pick.h"

#include "base/error.h"
#include "base/text.h"
#include "diagnose/evidence.h"
#include "remedy/addresses.h"
#include "remedy/by_hand.h"
#include "remedy/driver_fix.h"
#include "remedy/file_forms.h"
#include "remedy/followers.h"
#include "remedy/install_fix.h"
#include "remedy/no_pick.h"
#include "remedy/search.h"

namespace cuwhy::remedy {
namespace {

Message status_of(const Build& build) {
    return build.status == Build::Status::experimental ? msg("labelled experimental")
                                                       : msg("unannounced: in no release note");
}

Message name_of(const Stack& stack, const Selection& selection, const BuildSearch& search) {
    const Build* build = selection.torch();
    auto torch = build == nullptr ? Message{}
                                  : msg("PyTorch {version} for CUDA {cuda} ({variant})",
                                        {{"version", build->version.text()},
                                         {"cuda", build->cuda.value_or(Version{}).text()},
                                         {"variant", build->variant}});
    if (stack.others.empty()) return torch;
    std::vector<std::string> names;
    for (const Build* other : stack.others)
        names.push_back(other->package->product + " " + search.install_of(*other).version);
    const Version cuda = stack.cuda().value_or(Version{});
    if (torch.empty())
        return msg("{packages} for CUDA {cuda}",
                   {{"packages", join(names, ", ")}, {"cuda", cuda.up_to(cuda >= Version{12} ? 1 : 2).text()}});
    return msg("{packages}, with {torch}", {{"packages", join(names, ", ")}, {"torch", torch}});
}

class Picker {
public:
    Picker(const Order& order, const Situation& situation, const Preferences& preferences,
           const std::vector<Node>& nodes)
        : situation_(&situation),
          preferences_(&preferences),
          unknown_(order.unknown),
          search_(order.requests, MachineLimits(situation).on_each(nodes), installed_companions(situation.facts)) {}

    Pick run() {
        result_.answer.overview = overview();
        if (situation_->facts.system.os.is(Os::macos)) return {.findings = {diagnose::diagnose(*situation_).front()}};
        if (limits().gpus().empty()) return without_gpu();
        const auto stack = search_.best(channels_for(*situation_, *preferences_), situation_->torch_row);
        if (search_.wants_torch() && !(stack && stack->keeps_torch))
            list_candidates("torch", stack ? stack->torch : nullptr);
        for (const auto& request : search_.requests()) {
            if (!request.is_torchs())
                list_candidates(request.package->name, stack ? stack->build_for(request) : nullptr);
        }
        if (stack) {
            recommend(*stack);
        } else {
            Finding& finding = result_.findings.emplace_back(why_nothing_fits(search_, *situation_, *preferences_));
            if (!finding.evidence.empty())
                finding.evidence.insert(finding.evidence.begin(), result_.answer.overview.begin(),
                                        result_.answer.overview.end());
            if (finding.fix) use_addresses(*finding.fix, *preferences_);
        }
        diagnose::sort_findings(result_.findings, situation_->catalog);
        return result_;
    }

private:
    [[nodiscard]] const MachineLimits& limits() const { return search_.limits(); }

    [[nodiscard]] std::vector<Evidence> overview() const {
        std::vector<Evidence> lines;
        for (const auto& gpu : limits().gpus()) lines.push_back(diagnose::gpu_evidence(*situation_, gpu));
        if (!limits().driver_is_assumed()) {
            append(lines, diagnose::driver_evidence(*situation_));
        } else if (!limits().gpus().empty()) {
            lines.push_back(
                {msg("Driver"),
                 msg("assumed to be branch {branch}, the newest for this GPU", {{"branch", limits().newest_branch()}}),
                 ""});
        }
        append(lines, diagnose::python_evidence(situation_->facts));
        lines.push_back({msg("System"), verbatim(situation_->platform()), ""});
        return lines;
    }

    Pick without_gpu() {
        if (!situation_->facts.gpus.is_absent()) {
            throw InputError(msg("the GPU is not known here. Name it, for example: cuwhy pick torch --gpu 4090"));
        }
        result_.findings = {
            {.cause = "no-gpu",
             .summary = msg("this machine has no NVIDIA GPU to choose a build for"),
             .fix = Fix{.summary = msg("name the GPU that the program will run on"),
                        .remarks = {msg("For example: cuwhy pick torch --gpu 4090 --driver 580.65.06")}}}};
        return result_;
    }

    /// Why a build that suits the machine was not taken, where it would have been preferred.
    [[nodiscard]] std::optional<Objection> why_passed_over(const Build& build, const Build* chosen) const {
        auto stack = Stack::of(build);
        if (auto objection = stack.torch != nullptr ? search_.complete(stack) : std::nullopt) return objection;
        if (chosen == nullptr) return std::nullopt;
        if (build.status != Build::Status::stable && chosen->status == Build::Status::stable)
            return Objection{"build-not-stable", status_of(build)};
        if (stack.torch != nullptr || build.version <= chosen->version) return std::nullopt;
        const auto* range = build.requirement_on("torch");
        if (!build.cuda) return Objection{"package-cuda-mismatch", msg("what it requires does not fit here")};
        return Objection{"package-cuda-mismatch", range != nullptr
                                                      ? msg("needs torch{range} for CUDA {cuda}",
                                                            {{"range", range->text()}, {"cuda", build.cuda->text()}})
                                                      : msg("needs other CUDA libraries than the rest")};
    }

    void list_candidates(const std::string& package, const Build* chosen) {
        Builds builds;
        for (const Channel channel : channels_for(*situation_, *preferences_)) {
            if (!includes(builds, chosen)) builds = search_.candidates(package, channel);
        }
        // PyTorch's variants are chosen among, so those of the chosen release need a reason too.
        const bool is_torch = package == "torch";
        if (is_torch)
            std::ranges::stable_sort(builds, std::greater{},
                                     [](const Build* build) { return std::tie(build->version, build->cuda); });
        for (const Build* build : builds) {
            auto objection = search_.objection_to(*build);
            if (!objection) objection = why_passed_over(*build, chosen);
            Candidate candidate{.build = search_.install_of(*build), .chosen = build == chosen};
            if (objection) {
                candidate.cause = objection->cause;
                candidate.reason = objection->reason;
            }
            if (objection && (chosen == nullptr || build->version > chosen->version ||
                              (is_torch && build->version == chosen->version)))
                result_.answer.rejected.push_back(candidate);
            result_.answer.candidates.push_back(std::move(candidate));
        }
    }

    /// An unknown package may depend on a companion, and PyPI's would not go with another index's PyTorch.
    [[nodiscard]] Requests companions_to_add(const Stack& stack) const {
        if (unknown_.empty() || stack.torch == nullptr || stack.keeps_torch || stack.torch->on_pypi ||
            limits().objection_to(*stack.torch, true))
            return {};
        const auto chosen = search_.select(stack).torchs_own();
        Requests companions;
        for (const std::string name : kTorchCompanions) {
            if (stack.torch->goes_with(name) && std::ranges::count(chosen, name, &Install::package) == 0)
                companions.push_back({situation_->catalog.package(name)});
        }
        return companions;
    }

    [[nodiscard]] Selection select(const Stack& stack, const Requests& companions) const {
        Requests requests = search_.requests();
        append(requests, companions);
        const auto search = search_.with(std::move(requests));
        // A file is for a new environment.
        Selection selection = preferences_->form == Preferences::Form::commands
                                  ? Followers(*situation_).select(search, stack)
                                  : search.select(stack);
        selection.unknown = unknown_;
        return selection;
    }

    void tell_what_else_changes(const Selection& selection, const Requests& companions, Fix& fix) const {
        for (const auto& [install, build, requirement] : selection.items) {
            if (build != nullptr && includes(selection.wake.moved, install.package) &&
                std::ranges::count(search_.requests(), build->package, &Request::package) == 0)
                fix.remarks.push_back(msg("Your {package} becomes {version}, to go with this PyTorch.",
                                          {{"package", build->package->product}, {"version", install.version}}));
        }
        if (!fix.snippet && !situation_->facts.python.value_or().externally_managed)
            warn_of_breakage(fix, situation_->facts.dependences);
        Words unchecked;
        for (const auto& requirement : unknown_) {
            const auto name = catalog::RequiredPackage::parse(requirement).value_or(catalog::RequiredPackage{}).name;
            const auto* file = situation_->catalog.package(name);
            if (file == nullptr || situation_->catalog.builds_of(name).empty()) unchecked.push_back(name);
            if (file != nullptr && includes(unchecked, name) && !file->other_indexes.empty())
                fix.remarks.push_back(msg("The makers of {package} publish it at {url}",
                                          {{"package", name}, {"url", file->other_indexes.front()}}));
        }
        if (!unchecked.empty())
            fix.remarks.push_back(msg("The installer chooses the release of {packages}, which cuwhy has not checked.",
                                      {{"packages", join(unchecked, ", ")}}));
        Words names;
        for (const auto& companion : companions) names.push_back(companion.package->name);
        if (!names.empty())
            fix.remarks.push_back(msg("In case that needs {packages}, the builds for this PyTorch come along.",
                                      {{"packages", join(names, ", ")}}));
    }

    void recommend(const Stack& stack) {
        const Requests companions = companions_to_add(stack);
        const Selection selection = select(stack, companions);
        const Build* torch = selection.torch();
        const auto cuda = stack.cuda();
        const auto drivers = limits().driver_range(cuda);
        Fix fix = preferences_->form == Preferences::Form::commands
                      ? install_fix(selection, std::nullopt, *situation_, *preferences_)
                      : lines_for(selection, *situation_, *preferences_);
        fix.summary = name_of(stack, selection, search_);
        if (limits().driver_is_assumed()) fix.remarks.push_back(needs_driver(drivers));
        const auto is_there = [&](const Selection::Item& item) {
            return item.requirement.empty() && is_installed(item.install, *torch, *situation_);
        };
        if (!fix.snippet && unknown_.empty() && std::ranges::all_of(selection.items, is_there))
            fix.remarks = {msg("This is installed already.")};
        for (const auto& node : limits().nodes()) {
            if (node.driver_is_assumed())
                fix.remarks.push_back(msg("on {nodes}: {text}",
                                          {{"nodes", node.range()}, {"text", needs_driver(node.driver_range(cuda))}}));
        }
        if (!situation_->facts.python_version() && torch != nullptr && stack.others.empty()) {
            fix.remarks.push_back(msg("It needs Python {first} to {last}.", {{"first", torch->pythons.front().text()},
                                                                             {"last", torch->pythons.back().text()}}));
        }
        for (const Build* build : stack.others) {
            const auto remark = remark_on(*build, stack.torch);
            const bool needs_a_name =
                stack.others.size() > 1 && !remark.empty() && !contains(lower(render(remark)), build->package->name);
            fix.remarks.push_back(
                needs_a_name ? msg("{build}: {reason}", {{"build", build->package->product}, {"reason", remark}})
                             : remark);
        }
        if (stack.torch == nullptr && situation_->torch_row != nullptr)
            fix.remarks.push_back(
                msg("It does not go with the PyTorch that is installed, and can break that. Use a new environment, "
                    "or add torch to the command."));
        tell_what_else_changes(selection, companions, fix);
        if (stack.keeps_torch) {
            fix.remarks.push_back(
                msg("It goes with the PyTorch that is installed. To allow another, add torch to the command."));
        } else {
            append(fix.remarks, what_demands_cost(search_, stack));
            append(fix.remarks, what_would_allow_more(search_, stack));
        }
        std::ranges::stable_sort(fix.install, {}, [&](const Install& item) {
            const auto* asked = situation_->catalog.package(item.package);
            return std::ranges::find(search_.requests(), asked, &Request::package) - search_.requests().begin();
        });
        use_addresses(fix, *preferences_);
        result_.answer.pick = std::move(fix);
        // No one range of drivers need hold for all the GPUs of a fleet.
        if (limits().nodes().empty()) result_.answer.least_driver = drivers.least;
        if (limits().nodes().empty()) result_.answer.last_branch = drivers.last_branch;
        if (limits().driver_is_assumed()) result_.answer.assumed_branch = limits().newest_branch();
        add_notes(selection);
    }

    /// What `check` would say afterwards, as notes: the pick itself is sound.
    void add_notes(const Selection& selection) {
        const Facts changed = apply({.selection = selection}, situation_->facts);
        for (auto& finding : diagnose::diagnose(Situation(changed, situation_->catalog))) {
            const bool is_about_packages = finding.severity != Severity::note &&
                                           situation_->catalog.causes.of(finding).stage > diagnose::Stage::devices;
            // What a fleet has in common is no machine.
            if (is_about_packages || situation_->catalog.causes.of(finding).repair.is(By::any_install) ||
                !limits().nodes().empty())
                continue;
            finding.severity = Severity::note;
            finding.fix.reset();
            result_.findings.push_back(std::move(finding));
        }
        const Build* build = selection.torch();
        if (build != nullptr && build->status != Build::Status::stable) {
            result_.findings.push_back({.cause = "build-not-stable",
                                        .severity = Severity::note,
                                        .summary = msg("this build is {status}", {{"status", status_of(*build)}})});
        }
        if (build != nullptr && !build->targets_confirmed) {
            result_.findings.push_back(
                {.cause = "gpu-missing-from-build",
                 .severity = Severity::note,
                 .certainty = Certainty::possible,
                 .summary = msg("this build's list of GPUs is unconfirmed. Run cuwhy after the install to check it")});
        }
    }

    const Situation* situation_;
    const Preferences* preferences_;
    Words unknown_;
    BuildSearch search_;
    Pick result_;
};

}  // namespace

Pick pick(const Order& order, const Situation& situation, const Preferences& preferences,
          const std::vector<Node>& nodes) {
    return Picker(order, situation, preferences, nodes).run();
}

}  // namespace cuwhy::remedy
