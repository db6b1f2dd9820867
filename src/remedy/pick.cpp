#include "remedy/pick.h"

#include "base/error.h"
#include "base/text.h"
#include "diagnose/evidence.h"
#include "remedy/addresses.h"
#include "remedy/driver_fix.h"
#include "remedy/file_forms.h"
#include "remedy/install_fix.h"
#include "remedy/no_pick.h"
#include "remedy/search.h"
#include "remedy/wheels.h"

namespace cuwhy::remedy {
namespace {

using catalog::TorchBuild;

Message status_of(const TorchBuild& build) {
    return build.status == TorchBuild::Status::experimental ? msg("labelled experimental")
                                                            : msg("unannounced: in no release note");
}

Message name_of(const Stack& stack, const Order& order) {
    auto torch = order.build == nullptr ? Message{}
                                        : msg("PyTorch {version} for CUDA {cuda} ({variant})",
                                              {{"version", order.build->version.text()},
                                               {"cuda", order.build->cuda.value_or(Version{}).text()},
                                               {"variant", order.build->variant}});
    if (stack.others.empty()) return torch;
    std::vector<std::string> names;
    names.reserve(stack.others.size());
    for (const auto& offer : stack.others) names.push_back(product_name(offer.asked) + " " + offer.version.text());
    const Version& cuda = stack.others.front().cuda();
    if (torch.empty())
        return msg("{packages} for CUDA {cuda}",
                   {{"packages", join(names, ", ")}, {"cuda", cuda.up_to(cuda >= Version{12} ? 1 : 2).text()}});
    return msg("{packages}, with {torch}", {{"packages", join(names, ", ")}, {"torch", torch}});
}

/// What the commands cannot do for it.
Message remark_on(const Offer& offer, const Stack& stack) {
    const std::vector<Argument> names{
        {"package", product_name(offer.asked)},
        {"cuda", offer.cuda().up_to(offer.cuda() >= Version{12} ? 1 : 2).text()},
        {"cudnn", offer.framework == nullptr ? "" : offer.framework->cudnn.value_or(Version{}).text()}};
    if (offer.addon != nullptr && offer.addon->where == catalog::AddonBuild::Where::source)
        return msg(
            "{package} needs nvcc of CUDA {cuda} to install. Where its makers have no ready file, it compiles for an "
            "hour or more. \"cuwhy check --build\" tells whether it can.",
            names);
    if (offer.addon != nullptr)
        return offer.needs_torch() ? Message{}
                                   : msg("{package} takes its libraries from a CUDA {cuda} Toolkit. A plain \"pip "
                                         "install\" would build it for the CPU only.",
                                         names);
    if (offer.framework->framework == Framework::onnxruntime &&
        (stack.torch != nullptr || !offer.framework->extra.empty()))
        return stack.torch != nullptr ? msg("In the program, import torch before onnxruntime.")
                                      : msg("In the program, call onnxruntime.preload_dlls() first.");
    if (!offer.framework->extra.empty()) return {};
    return offer.framework->cudnn ? msg("{package} brings no libraries: it needs CUDA {cuda} and cuDNN {cudnn}. After "
                                        "the install, cuwhy tells how to get them.",
                                        names)
                                  : msg("{package} takes its libraries from a CUDA {cuda} Toolkit.", names);
}

class Picker {
public:
    Picker(const Requests& requests, const Situation& situation, const Preferences& preferences,
           const std::vector<Node>& nodes)
        : situation_(&situation),
          preferences_(&preferences),
          search_(requests, Needs(situation, installed_companions(situation.facts)).on_each(nodes)) {}

    Pick run() {
        result_.answer.overview = overview();
        if (situation_->facts.system.os.is(Os::macos)) return {.findings = {diagnose::diagnose(*situation_).front()}};
        if (needs().gpus().empty()) return without_gpu();
        const auto stack = search_.best(shelves_for(*situation_, *preferences_), situation_->torch_row);
        if (search_.wants_torch() && !(stack && stack->keeps_torch)) list_torch_builds(stack ? stack->torch : nullptr);
        for (const auto& request : search_.requests()) list_offers(request, stack);
        if (stack) {
            recommend(*stack);
        } else {
            Finding& finding = result_.findings.emplace_back(why_nothing_fits(search_, *situation_, *preferences_));
            if (!finding.evidence.empty())
                finding.evidence.insert(finding.evidence.begin(), result_.answer.overview.begin(),
                                        result_.answer.overview.end());
            if (finding.fix) use_addresses(*finding.fix, *preferences_);
        }
        diagnose::sort_findings(result_.findings);
        return result_;
    }

private:
    [[nodiscard]] const Needs& needs() const { return search_.needs(); }

    [[nodiscard]] std::vector<Evidence> overview() const {
        std::vector<Evidence> lines;
        for (const auto& gpu : needs().gpus()) lines.push_back(diagnose::gpu_evidence(*situation_, gpu));
        if (!needs().driver_is_assumed()) {
            append(lines, diagnose::driver_evidence(*situation_));
        } else if (!needs().gpus().empty()) {
            lines.push_back(
                {msg("Driver"),
                 msg("assumed to be branch {branch}, the newest for this GPU", {{"branch", needs().newest_branch()}}),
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

    void add(Candidate candidate, const std::optional<Objection>& objection, bool would_be_preferred) {
        if (objection) {
            candidate.cause = objection->cause;
            candidate.reason = objection->reason;
        }
        if (objection && would_be_preferred) result_.answer.rejected.push_back(candidate);
        result_.answer.candidates.push_back(std::move(candidate));
    }

    void list_torch_builds(const TorchBuild* chosen) {
        std::vector<const TorchBuild*> builds;
        for (const Shelf shelf : shelves_for(*situation_, *preferences_)) {
            if (!includes(builds, chosen)) builds = search_.torch_builds(shelf);
        }
        std::ranges::stable_sort(builds, std::greater{},
                                 [](const TorchBuild* build) { return std::tie(build->version, build->cuda); });
        for (const TorchBuild* build : builds) {
            auto objection = search_.objection_to(*build);
            if (!objection && build->status != TorchBuild::Status::stable && chosen != nullptr &&
                chosen->status == TorchBuild::Status::stable)
                objection = {"build-not-stable", status_of(*build)};
            add({.build = {"torch", build->version.text(), build->variant}, .chosen = build == chosen}, objection,
                chosen == nullptr || build->version >= chosen->version);
        }
    }

    void list_offers(const Request& request, const std::optional<Stack>& stack) {
        if (request.is_torchs()) return;
        const Offer* chosen = stack ? &*std::ranges::find(stack->others, request.package, &Offer::asked) : nullptr;
        for (const auto& offer : offers_for(request, needs())) {
            const bool is_newer = chosen == nullptr || offer.version > chosen->version;
            auto objection = objection_to(offer, needs());
            if (!objection && chosen != nullptr && is_newer) {
                objection = {"package-cuda-mismatch",
                             offer.needs_torch()
                                 ? msg("needs torch{range} for CUDA {cuda}",
                                       {{"range", offer.addon->torch->text()}, {"cuda", offer.cuda().text()}})
                                 : msg("needs other CUDA libraries than the rest")};
            }
            const bool is_chosen =
                chosen != nullptr && offer.install() == chosen->install() && offer.cuda() == chosen->cuda();
            add({.build = offer.install(), .chosen = is_chosen}, objection, is_newer);
        }
    }

    void recommend(const Stack& stack) {
        const Order order = search_.order(stack, *situation_, *preferences_);
        const auto cuda = stack.torch != nullptr ? stack.torch->cuda : stack.others.front().cuda();
        const auto drivers = needs().driver_range(cuda);
        Fix fix = preferences_->form == Preferences::Form::commands
                      ? install_fix(order, std::nullopt, *situation_, *preferences_)
                      : lines_for(order, *situation_, *preferences_);
        fix.summary = name_of(stack, order);
        if (needs().driver_is_assumed()) fix.remarks.push_back(needs_driver(drivers));
        const auto is_there = [&](const Install& item) { return is_installed(item, order, *situation_); };
        if (order.extras.empty() && !fix.snippet && std::ranges::all_of(order.packages, is_there))
            fix.remarks = {msg("This is installed already.")};
        for (const auto& node : needs().nodes()) {
            if (node.driver_is_assumed())
                fix.remarks.push_back(msg("on {nodes}: {text}",
                                          {{"nodes", node.range()}, {"text", needs_driver(node.driver_range(cuda))}}));
        }
        if (!situation_->facts.python_version() && order.build != nullptr && stack.others.empty()) {
            fix.remarks.push_back(
                msg("It needs Python {first} to {last}.",
                    {{"first", order.build->pythons.front().text()}, {"last", order.build->pythons.back().text()}}));
        }
        for (const auto& offer : stack.others) fix.remarks.push_back(remark_on(offer, stack));
        if (stack.keeps_torch) {
            fix.remarks.push_back(
                msg("It goes with the PyTorch that is installed. To allow another, add torch to the command."));
        } else {
            if (order.build == nullptr && situation_->torch_row != nullptr)
                fix.remarks.push_back(
                    msg("It does not go with the PyTorch that is installed, and can break that. Use a new environment, "
                        "or add torch to the command."));
            append(fix.remarks, what_would_allow_more(search_, stack));
        }
        std::ranges::stable_sort(fix.install, {}, [&](const Install& item) {
            const Framework framework = framework_of(item.package);
            const auto asked = framework == Framework::none ? item.package : std::string(cuwhy::name_of(framework));
            return std::ranges::find(search_.requests(), asked, &Request::package) - search_.requests().begin();
        });
        use_addresses(fix, *preferences_);
        result_.answer.pick = std::move(fix);
        // No one range of drivers need hold for all the GPUs of a fleet.
        if (needs().nodes().empty()) result_.answer.least_driver = drivers.least;
        if (needs().nodes().empty()) result_.answer.last_branch = drivers.last_branch;
        if (needs().driver_is_assumed()) result_.answer.assumed_branch = needs().newest_branch();
        add_notes(stack, order);
    }

    /// What `check` would say afterwards, as notes: the pick itself is sound.
    void add_notes(const Stack& stack, const Order& order) {
        Facts changed = apply({.order = order}, situation_->facts);
        for (const auto& offer : stack.others) {
            if (offer.framework == nullptr) continue;
            const auto packages = changed.packages.value_or();
            const auto old = std::ranges::find(packages, offer.framework->framework, &Package::framework);
            changed = apply(
                {.replacement = Replacement{offer.framework, old == packages.end() ? "" : old->name, offer.version}},
                changed);
        }
        for (auto& finding : diagnose::diagnose(Situation(changed, situation_->catalog))) {
            const bool is_about_packages = finding.severity != Severity::note &&
                                           diagnose::find_cause(finding.cause)->stage > diagnose::Stage::devices;
            // What a fleet has in common is no machine.
            if (is_about_packages || finding.cause == "no-framework" || !needs().nodes().empty()) continue;
            finding.severity = Severity::note;
            finding.fix.reset();
            result_.findings.push_back(std::move(finding));
        }
        const TorchBuild* build = order.build;
        if (build != nullptr && build->status != TorchBuild::Status::stable) {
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
    StackSearch search_;
    Pick result_;
};

}  // namespace

Pick pick(const Requests& requests, const Situation& situation, const Preferences& preferences,
          const std::vector<Node>& nodes) {
    return Picker(requests, situation, preferences, nodes).run();
}

}  // namespace cuwhy::remedy
