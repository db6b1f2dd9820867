#include "remedy/pick.h"

#include "base/error.h"
#include "base/text.h"
#include "diagnose/evidence.h"
#include "remedy/search.h"
#include "remedy/wheels.h"

namespace cuwhy::remedy {
namespace {

using catalog::TorchBuild;
using Builds = std::vector<const TorchBuild*>;

bool answers(const TorchBuild& build, const Request& request, const catalog::Catalog& catalog) {
    const auto* companions = catalog.companions_of(build.version, build.variant);
    std::optional<Version> version = build.version;
    if (request.package != "torch")
        version = companions == nullptr ? std::nullopt : companions->version_of(request.package);
    const auto tag = request.range.pin().value_or(Version{}).local();
    return version && request.range.admits(*version) && (tag.empty() || tag == build.variant);
}

class Picker {
public:
    Picker(const std::vector<Request>& requests, const Situation& situation, const Preferences& preferences)
        : requests_(&requests),
          situation_(&situation),
          preferences_(&preferences),
          needs_(situation, companions(requests, situation)) {}

    Pick run() {
        result_.answer.overview = overview();
        if (situation_->facts.system.os.is(Os::macos)) return {.findings = {diagnose::diagnose(*situation_).front()}};
        if (needs_.gpus().empty()) return without_gpu();

        Builds builds;
        const TorchBuild* chosen = nullptr;
        for (const Shelf shelf : shelves_for(*situation_, *preferences_)) {
            builds = needs_.builds(shelf);
            std::erase_if(builds, [&](const TorchBuild* build) {
                return !std::ranges::all_of(
                    *requests_, [&](const Request& request) { return answers(*build, request, situation_->catalog); });
            });
            const auto fitting =
                std::ranges::find_if(builds, [&](const TorchBuild* build) { return !needs_.objection_to(*build); });
            if (fitting == builds.end()) continue;
            chosen = *fitting;
            break;
        }
        list_candidates(builds, chosen);
        if (chosen != nullptr) {
            recommend(*chosen);
        } else {
            result_.findings.push_back(builds.empty() ? never_published() : nothing_fits(builds));
        }
        diagnose::sort_findings(result_.findings);
        return result_;
    }

private:
    static std::vector<std::string> companions(const std::vector<Request>& requests, const Situation& situation) {
        std::vector<std::string> names;
        for (const auto& request : requests) {
            if (request.package != "torch") add_once(names, request.package);
        }
        for (auto& name : installed_companions(situation.facts)) add_once(names, std::move(name));
        return names;
    }

    [[nodiscard]] std::vector<Evidence> overview() const {
        std::vector<Evidence> lines;
        for (const auto& gpu : needs_.gpus()) lines.push_back(diagnose::gpu_evidence(*situation_, gpu));
        if (!needs_.driver_is_assumed()) {
            append(lines, diagnose::driver_evidence(*situation_));
        } else if (!needs_.gpus().empty()) {
            lines.push_back(
                {msg("Driver"),
                 msg("assumed to be branch {branch}, the newest for this GPU", {{"branch", needs_.newest_branch()}}),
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

    void list_candidates(Builds builds, const TorchBuild* chosen) {
        std::ranges::stable_sort(builds, std::greater{},
                                 [](const TorchBuild* build) { return std::tie(build->version, build->cuda); });
        for (const TorchBuild* build : builds) {
            Candidate candidate{.build = {"torch", build->version.text(), build->variant}, .chosen = build == chosen};
            if (const auto objection = needs_.objection_to(*build)) {
                candidate.cause = objection->cause;
                candidate.reason = objection->reason;
            } else if (build->status != TorchBuild::Status::stable && chosen != nullptr &&
                       chosen->status == TorchBuild::Status::stable) {
                candidate.cause = "build-not-stable";
                candidate.reason = status_of(*build);
            }
            if (!candidate.cause.empty() && (chosen == nullptr || build->version >= chosen->version))
                result_.answer.rejected.push_back(candidate);
            result_.answer.candidates.push_back(std::move(candidate));
        }
    }

    static Message status_of(const TorchBuild& build) {
        return build.status == TorchBuild::Status::experimental ? msg("labelled experimental")
                                                                : msg("unannounced: in no release note");
    }

    void recommend(const TorchBuild& build) {
        const Change change{.order = needs_.order(build)};
        Fix fix = fix_for(change, needs_, *situation_, *preferences_);
        fix.summary =
            msg("PyTorch {version} for CUDA {cuda} ({variant})", {{"version", build.version.text()},
                                                                  {"cuda", build.cuda.value_or(Version{}).text()},
                                                                  {"variant", build.variant}});
        const auto is_there = [&](const Install& item) { return is_installed(item, *change.order, *situation_); };
        if (std::ranges::all_of(change.order->packages, is_there)) fix.remarks = {msg("This is installed already.")};
        if (!situation_->facts.python_version()) {
            fix.remarks.push_back(msg("It needs Python {first} to {last}.", {{"first", build.pythons.front().text()},
                                                                             {"last", build.pythons.back().text()}}));
        }
        std::ranges::stable_sort(fix.install, {}, [&](const Install& item) {
            return std::ranges::find(*requests_, item.package, &Request::package) - requests_->begin();
        });
        result_.answer.pick = std::move(fix);
        const auto drivers = needs_.driver_range(build.cuda);
        result_.answer.least_driver = drivers.least;
        result_.answer.last_branch = drivers.last_branch;
        if (needs_.driver_is_assumed()) result_.answer.assumed_branch = needs_.newest_branch();
        add_notes(change, build);
    }

    /// What `check` would say afterwards, as notes: the pick itself is sound.
    void add_notes(const Change& change, const TorchBuild& build) {
        const Facts changed = apply(change, situation_->facts);
        for (auto& finding : diagnose::diagnose(Situation(changed, situation_->catalog))) {
            if (finding.severity != Severity::note &&
                diagnose::find_cause(finding.cause)->stage > diagnose::Stage::devices)
                continue;
            finding.severity = Severity::note;
            finding.fix.reset();
            result_.findings.push_back(std::move(finding));
        }
        if (build.status != TorchBuild::Status::stable) {
            result_.findings.push_back({.cause = "build-not-stable",
                                        .severity = Severity::note,
                                        .summary = msg("this build is {status}", {{"status", status_of(build)}})});
        }
        if (!build.targets_confirmed) {
            result_.findings.push_back(
                {.cause = "gpu-missing-from-build",
                 .severity = Severity::note,
                 .certainty = Certainty::possible,
                 .summary = msg("this build's list of GPUs is unconfirmed. Run cuwhy after the install to check it")});
        }
    }

    [[nodiscard]] Finding never_published() const {
        std::vector<std::string> asked;
        for (const auto& request : *requests_) asked.push_back(request.package + request.range.text());
        const Version& newest = situation_->catalog.newest_torch();
        const std::vector<Argument> names{{"asked", join(asked, " ")},
                                          {"platform", situation_->platform()},
                                          {"date", catalog::Catalog::date()},
                                          {"newest", newest.text()}};
        if (std::ranges::any_of(*requests_, [&](const Request& request) {
                return request.package == "torch" && request.range.lies_above(newest);
            })) {
            return {
                .cause = "newer-than-catalog",
                .severity = Severity::note,
                .summary = msg("{asked} is newer than cuwhy's catalog of {date}, which ends at {newest}", names),
                .explanation = {msg("It may well exist. Once it is installed, cuwhy can check it by its own files.")}};
        }
        const bool no_builds_at_all = needs_.builds(Shelf::wheels).empty();
        return {
            .cause = no_builds_at_all ? "platform-unsupported" : "wheel-not-published",
            .certainty = Certainty::likely,
            .summary = msg("the catalog of {date} has no CUDA build of {asked} for {platform}", names),
            .fix = no_builds_at_all
                       ? std::nullopt
                       : std::optional(Fix{
                             .summary = msg(
                                 "leave out the versions. \"cuwhy pick torch --all\" lists the builds that exist")})};
    }

    [[nodiscard]] Finding nothing_fits(const Builds& builds) const {
        auto changes = roundabout_changes(needs_, builds);
        std::erase_if(changes, [](const Change& change) { return !change.order; });
        // The build that comes nearest to fitting names the cause.
        const TorchBuild& nearest =
            changes.empty() || !changes.front().order ? *builds.front() : *changes.front().order->build;
        const auto objection = needs_.objection_to(nearest).value_or(Objection{});
        const bool is_pinned =
            std::ranges::any_of(*requests_, [](const Request& request) { return !request.range.text().empty(); });
        Finding finding{
            .cause = std::string(objection.cause), .summary = msg("no build of PyTorch fits"), .evidence = overview()};
        finding.evidence.push_back(
            {msg("Nearest"), msg("{build}: {reason}", {{"build", nearest.label()}, {"reason", objection.reason}}), ""});
        if (!changes.empty()) {
            finding.fix = fix_for(changes.front(), needs_, *situation_, *preferences_);
        } else if (is_pinned) {
            finding.fix = Fix{.summary = msg("leave out the versions, and cuwhy will look at every release")};
        } else {
            finding.fix = no_fix(needs_, *situation_);
        }
        if (is_pinned) finding.summary = msg("no build of that PyTorch version fits");
        return finding;
    }

    const std::vector<Request>* requests_;
    const Situation* situation_;
    const Preferences* preferences_;
    Needs needs_;
    Pick result_;
};

}  // namespace

Request Request::parse(std::string_view text) {
    text = trim(text);
    const auto name = text.substr(0, text.find_first_of("=<>!~ "));
    Request request{.package = normal_package_name(name)};
    if (request.package == "pytorch") request.package = "torch";
    if (request.package != "torch" && !is_torch_companion(request.package)) {
        throw InputError(
            msg("unknown package \"{name}\". pick knows torch, torchvision and torchaudio", {{"name", name}}));
    }
    const auto range = VersionRange::parse(text.substr(name.size()));
    if (!range)
        throw InputError(msg("\"{text}\" has a malformed version. Write it as {name}==2.9.0 or \"{name}>=2.4,<2.8\"",
                             {{"text", text}, {"name", request.package}}));
    request.range = *range;
    return request;
}

Pick pick(const std::vector<Request>& requests, const Situation& situation, const Preferences& preferences) {
    return Picker(requests, situation, preferences).run();
}

}  // namespace cuwhy::remedy
