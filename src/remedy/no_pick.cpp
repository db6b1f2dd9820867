#include "remedy/no_pick.h"

#include "base/text.h"
#include "diagnose/evidence.h"
#include "remedy/changes_to_try.h"
#include "remedy/no_fix.h"
#include "remedy/search.h"

namespace cuwhy::remedy {
namespace {

std::string texts_of(const Requests& requests) {
    std::vector<std::string> texts;
    texts.reserve(requests.size());
    for (const auto& request : requests) texts.push_back(request.text());
    return join(texts, " ");
}

/// Of the catalog, for any platform. Nothing for a companion, whose releases follow PyTorch's.
std::optional<Version> newest_known(const Request& request, const catalog::Catalog& catalog) {
    std::optional<Version> newest;
    for (const auto& build : catalog.builds_of(request.package->name)) {
        if (build.can_be_installed()) newest = build.version;
    }
    return newest;
}

Builds candidates_for(const Request& request, const BuildSearch& search) {
    return search.candidates(request.is_torchs() ? "torch" : request.package->name);
}

Finding never_published(const BuildSearch& search) {
    const Requests& requests = search.requests();
    const MachineLimits& limits = search.limits();
    std::vector<Argument> names{
        {"asked", texts_of(requests)}, {"platform", limits.platform()}, {"date", catalog::Catalog::date()}};
    bool is_for_other_platforms = false;
    for (const auto& request : requests) {
        const auto newest = newest_known(request, limits.catalog());
        const Request any{.package = request.package};
        is_for_other_platforms = is_for_other_platforms || candidates_for(any, search.with(Requests{any})).empty();
        if (!newest || !request.range.lies_above(*newest)) continue;
        names.emplace_back("newest", newest->text());
        return {.cause = "newer-than-catalog",
                .severity = Severity::note,
                .summary = msg("{asked} is newer than cuwhy's catalog of {date}, which ends at {newest}", names),
                .explanation = {msg("It may well exist. Once it is installed, cuwhy can check it by its own files.")}};
    }
    if (limits.platform() == "windows-x86")
        return {
            .cause = "wheel-not-for-python",
            .summary = msg("this Python is 32-bit, and CUDA builds exist only for a 64-bit one"),
            .fix = Fix{.summary = msg("install a 64-bit Python from https://www.python.org, and run cuwhy with that")}};
    Finding finding{.cause = is_for_other_platforms ? "platform-unsupported" : "wheel-not-published",
                    .certainty = Certainty::likely,
                    .summary = msg("the catalog of {date} has no CUDA build of {asked} for {platform}", names)};
    if (!is_for_other_platforms)
        finding.fix =
            Fix{.summary = msg("leave out the versions. \"cuwhy pick {package} --all\" lists the builds that exist",
                               {{"package", requests.front().package->name}})};
    if (limits.platform().starts_with("windows") && !requests.front().is_torchs())
        finding.fix =
            Fix{.summary = msg("install it under WSL2, as on Linux"), .commands = {Command::of({"wsl", "--install"})}};
    return finding;
}

Evidence nearest(const std::string& label, const Objection& objection) {
    return {msg("Nearest"), msg("{build}: {reason}", {{"build", label}, {"reason", objection.reason}}), ""};
}

Finding no_torch_fits(const BuildSearch& search, const Situation& situation, const Preferences& preferences) {
    const auto builds = search.candidates("torch");
    if (builds.empty()) return never_published(search);
    const auto& requests = search.requests();
    const auto refused = std::ranges::find_if(
        requests, [&](const Request& request) { return search.limits().objection_to(*request.package).has_value(); });
    auto changes = roundabout_changes(search, builds);
    std::erase_if(changes, [](const Change& change) { return !change.selection; });
    // The build that comes nearest to fitting names the cause.
    const auto fitting =
        std::ranges::find_if(builds, [&](const Build* one) { return !search.limits().objection_to(*one); });
    const bool only_that_is_refused = refused != requests.end() && fitting != builds.end();
    const Build* build = changes.empty() ? builds.front() : changes.front().torch();
    if (only_that_is_refused) build = *fitting;
    const auto objection = search.objection_to(*build).value_or(Objection{});
    const bool is_pinned =
        std::ranges::any_of(search.requests(), [](const Request& request) { return !request.range.text().empty(); });
    Finding finding{
        .cause = std::string(objection.cause),
        .summary = is_pinned ? msg("no build of that PyTorch version fits") : msg("no build of PyTorch fits"),
        .evidence = {nearest(build->label(), objection)}};
    if (!changes.empty()) {
        finding.fix = fix_for(changes.front(), search.limits(), situation, preferences);
    } else if (only_that_is_refused) {
        finding.summary = msg("no build of {package} fits", {{"package", refused->package->product}});
        finding.fix = Fix{.summary = msg("leave it out")};
    } else {
        finding.fix = is_pinned ? Fix{.summary = msg("leave out the versions, and cuwhy will look at every release")}
                                : no_fix(search.limits(), situation);
    }
    return finding;
}

Finding no_other_build_fits(const BuildSearch& search) {
    const Request& request = search.requests().front();
    const auto builds = search.candidates(request.package->name);
    if (builds.empty()) return never_published(search);
    // One that only the driver or the Python keeps out is nearer than one without code for the GPU.
    const auto objection = [&](const Build* build) {
        if (Stack alone; !search.objection_to(*build) && !search.add(*build, alone))
            return Objection{"package-cuda-mismatch", msg("what it requires does not fit here")};
        return search.objection_to(*build).value_or(
            Objection{"package-cuda-mismatch", msg("no PyTorch that it goes with fits here")});
    };
    const auto found = std::ranges::find_if_not(
        builds, [&](const auto& build) { return objection(build).is_about_gpu_code(search.limits().catalog()); });
    const Build* build = found == builds.end() ? builds.front() : *found;
    const Install install = search.install_of(*build);
    Finding finding{.cause = std::string(objection(build).cause),
                    .summary = msg("no build of {package} fits", {{"package", request.text()}}),
                    .evidence = {nearest(install.package + " " + install.version, objection(build))},
                    .fix = Fix{.summary = msg("leave it out, or use another machine"),
                               .remarks = what_would_allow_more(search, std::nullopt)}};
    if (!finding.fix->remarks.empty()) finding.fix->summary = msg("change what stands in the way");
    if (!request.range.text().empty() && search.with(Requests{{.package = request.package}}).best())
        finding.fix->summary = msg("leave out the versions, and cuwhy will look at every release");
    return finding;
}

/// What the best that it can have by itself is built for.
Evidence demand_of(const BuildSearch& search) {
    const Stack stack = search.best().value_or(Stack{});
    const auto label = verbatim(texts_of(search.requests()));
    if (stack.others.empty())
        return {label, msg("here, that is PyTorch {build}", {{"build", stack.torch->label()}}), ""};
    const Build& build = *stack.others.front();
    const auto* range = build.requirement_on("torch");
    const std::vector<Argument> names{{"version", search.install_of(build).version},
                                      {"cuda", build.cuda.value_or(Version{}).text()},
                                      {"range", range != nullptr ? range->text() : ""},
                                      {"cudnn", build.cudnn.value_or(Version{}).text()}};
    if (!build.cuda) {
        Words required;
        for (const auto& one : build.requirements) required.push_back(one.text());
        return {label, msg("{version} needs {packages}", {names.front(), {"packages", join(required, ", ")}}),
                std::string(Build::kFile)};
    }
    if (range != nullptr)
        return {label, msg("{version} needs torch{range} for CUDA {cuda}", names), std::string(Build::kFile)};
    return {label,
            build.cudnn ? msg("{version} needs CUDA {cuda} and cuDNN {cudnn}", names)
                        : msg("{version} needs CUDA {cuda}", names),
            ""};
}

Finding conflict(const Requests& one, const Requests& other, const BuildSearch& search) {
    return {.cause = "package-cuda-mismatch",
            .summary =
                msg("{one} and {other} do not go together here", {{"one", texts_of(one)}, {"other", texts_of(other)}}),
            .evidence = {demand_of(search.with(one)), demand_of(search.with(other))},
            .fix = Fix{.summary = msg("allow other versions of one of them, or give each its own environment"),
                       .remarks = what_would_allow_more(search, std::nullopt)}};
}

Finding obstacle_to(const BuildSearch& search, const Situation& situation, const Preferences& preferences) {
    // PyTorch and what is released with it count as one demand.
    std::vector<Requests> demands(1);
    for (const auto& request : search.requests())
        (request.is_torchs() ? demands.front() : demands.emplace_back()).push_back(request);
    std::erase_if(demands, [](const Requests& demand) { return demand.empty(); });
    for (const auto& demand : demands) {
        const auto alone = search.with(demand);
        if (!alone.best())
            return demand.front().is_torchs() ? no_torch_fits(alone, situation, preferences)
                                              : no_other_build_fits(alone);
    }
    for (auto second = demands.begin() + 1; second < demands.end(); ++second) {
        for (auto first = demands.begin(); first != second; ++first) {
            Requests pair = *first;
            append(pair, *second);
            if (!search.with(pair).best()) return conflict(*first, *second, search);
        }
    }
    return {
        .cause = "package-cuda-mismatch",
        .summary = msg("any two of {asked} go together here, but not all", {{"asked", texts_of(search.requests())}}),
        .fix = Fix{.summary = msg("leave one out, or give it its own environment")}};
}

/// What is asked for, or asked on, that the catalog has not seen. Empty when there is nothing such.
Message beyond_the_catalog(const BuildSearch& search) {
    const MachineLimits& limits = search.limits();
    const auto& catalog = limits.catalog();
    bool admits_the_newest = true;
    for (const auto& request : search.requests()) {
        const auto pin = request.range.pin();
        const auto newest = newest_known(request, catalog);
        admits_the_newest = admits_the_newest && (!newest || request.range.admits_some_build_of(*newest));
        if (request.cuda > catalog.cuda_releases.back().version[0])
            return verbatim("CUDA " + std::to_string(*request.cuda));
        const bool is_unseen = request.package->is_torch() && pin && cuda_of_variant(pin->local()) &&
                               !catalog.knows_whether_published(*pin, pin->local());
        if (is_unseen && search.candidates("torch").empty()) return verbatim(request.text());
    }
    if (!admits_the_newest) return {};
    for (const auto& gpu : limits.gpus()) {
        if (catalog.architecture(*gpu.capability) == nullptr) return diagnose::gpu_name(gpu);
    }
    const auto& python = limits.python();
    return python && catalog.is_past_its_pythons(*python) ? verbatim("Python " + python->series().text()) : Message{};
}

}  // namespace

Finding why_nothing_fits(const BuildSearch& search, const Situation& situation, const Preferences& preferences) {
    auto finding = obstacle_to(search, situation, preferences);
    const auto what = beyond_the_catalog(search);
    if (what.empty() || finding.severity == Severity::note) return finding;
    // An older Python is a way that is known to work.
    return {.cause = "newer-than-catalog",
            .severity = Severity::note,
            .summary = catalog::Catalog::does_not_reach(what),
            .explanation = {msg("A build may well exist. Once it is installed, cuwhy can check it by its own files.")},
            .fix = situation.catalog.causes.of(finding).repair.is(By::other_python) ? finding.fix : std::nullopt};
}

std::vector<Message> what_demands_cost(const BuildSearch& search, const Stack& stack) {
    std::vector<Message> lines;
    for (const auto& demand : search.requests()) {
        Requests rest = search.requests();
        std::erase_if(rest, [&](const Request& request) { return request.package == demand.package; });
        const auto freer =
            rest.empty() || demand.package->released_with_torch ? std::nullopt : search.with(rest).best();
        for (const auto& held : freer ? rest : Requests{}) {
            const Build& now = *stack.build_for(held);
            const Build& then = *freer->build_for(held);
            if (held.package->released_with_torch || then.version <= now.version) continue;
            const std::vector<Argument> names{{"demand", demand.package->product + demand.range.text()},
                                              {"package", held.package->product},
                                              {"version", now.version.text()},
                                              {"newer", then.version.text()}};
            lines.push_back(
                includes(held.package->has_own, demand.package->name)
                    ? msg("{demand} holds {package} at {version}, which has its own. Without it, you get {newer}.",
                          names)
                    : msg("{demand} holds {package} at {version}. Without it, you get {newer}.", names));
        }
    }
    return lines;
}

std::vector<Message> what_would_allow_more(const BuildSearch& search, const std::optional<Stack>& stack) {
    const Requests& requests = search.requests();
    const MachineLimits& limits = search.limits();
    const auto lead = requests.front().is_torchs() ? product_name("torch") : requests.front().package->product;
    auto best = stack ? stack->build_for(requests.front())->version : Version{};
    const auto better_with = [&](const MachineLimits& changed) {
        auto other = search.with(changed).best();
        return other && other->build_for(requests.front())->version > best ? other : std::nullopt;
    };
    std::vector<Message> lines;
    if (const auto other = limits.driver_is_assumed() ? std::nullopt : better_with(limits.with_newest_driver())) {
        const auto cuda = other->cuda();
        lines.push_back(msg("A newer driver ({least} or later) would allow {package} {version}.",
                            {{"least", limits.driver_range(cuda).least.value_or(Version{}).text()},
                             {"package", lead},
                             {"version", other->build_for(requests.front())->version.text()}}));
    }
    Message by_python;
    // The nearest Python that gives the most.
    constexpr int kOldestMinor = 6;
    std::vector<Version> pythons;
    for (int minor = kOldestMinor;
         limits.python() && minor <= limits.catalog().packages.builds_around("torch", {}).back().pythons.back()[1];
         ++minor)
        pythons.push_back({3, minor});
    std::ranges::stable_sort(pythons, {}, [&](const Version& python) {
        return std::abs(python[1] - limits.python().value_or(Version{})[1]);
    });
    for (const auto& python : pythons) {
        const auto other = better_with(limits.with_python(python));
        if (!other) continue;
        best = other->build_for(requests.front())->version;
        by_python = msg("Python {python} would allow {package} {version}.",
                        {{"python", python.text()}, {"package", lead}, {"version", best.text()}});
    }
    if (!by_python.empty()) lines.push_back(by_python);
    return lines;
}

}  // namespace cuwhy::remedy
