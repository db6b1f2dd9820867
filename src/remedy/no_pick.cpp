#include "remedy/no_pick.h"

#include "base/text.h"
#include "diagnose/evidence.h"
#include "remedy/search.h"

namespace cuwhy::remedy {
namespace {

const std::vector<Shelf> kWheels{Shelf::wheels};

std::string texts_of(const Requests& requests) {
    std::vector<std::string> texts;
    texts.reserve(requests.size());
    for (const auto& request : requests) texts.push_back(request.text());
    return join(texts, " ");
}

/// Of the catalog, for any platform. Nothing for a companion, whose releases follow PyTorch's.
std::optional<Version> newest_known(const Request& request, const catalog::Catalog& catalog) {
    std::optional<Version> newest;
    if (request.package == "torch") newest = catalog.newest_torch();
    for (const auto& row : catalog.framework_builds) {
        if (name_of(row.framework) == request.package && !row.releases.empty())
            newest = std::max(newest, std::optional(row.releases.back()));
    }
    for (const auto& row : catalog.addon_builds) {
        if (row.package == request.package) newest = std::max(newest, std::optional(row.version));
    }
    return newest;
}

Finding never_published(const Requests& requests, const Needs& needs) {
    std::vector<Argument> names{
        {"asked", texts_of(requests)}, {"platform", needs.platform()}, {"date", catalog::Catalog::date()}};
    bool is_for_other_platforms = false;
    for (const auto& request : requests) {
        const auto newest = newest_known(request, needs.catalog());
        const Request any{.package = request.package};
        is_for_other_platforms = is_for_other_platforms ||
                                 (request.is_torchs() ? StackSearch({any}, needs).torch_builds(Shelf::wheels).empty()
                                                      : offers_for(any, needs).empty());
        if (!newest || !request.range.lies_above(*newest)) continue;
        names.emplace_back("newest", newest->text());
        return {.cause = "newer-than-catalog",
                .severity = Severity::note,
                .summary = msg("{asked} is newer than cuwhy's catalog of {date}, which ends at {newest}", names),
                .explanation = {msg("It may well exist. Once it is installed, cuwhy can check it by its own files.")}};
    }
    if (needs.platform() == "windows-x86")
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
                               {{"package", requests.front().package}})};
    if (needs.platform().starts_with("windows") && !requests.front().is_torchs())
        finding.fix =
            Fix{.summary = msg("install it under WSL2, as on Linux"), .commands = {Command::of({"wsl", "--install"})}};
    return finding;
}

Evidence nearest(const std::string& label, const Objection& objection) {
    return {msg("Nearest"), msg("{build}: {reason}", {{"build", label}, {"reason", objection.reason}}), ""};
}

Finding no_torch_fits(const StackSearch& search, const Situation& situation, const Preferences& preferences) {
    const auto builds = search.torch_builds(Shelf::wheels);
    if (builds.empty()) return never_published(search.requests(), search.needs());
    const bool wants_triton =
        std::ranges::find(search.requests(), "triton", &Request::package) != search.requests().end();
    auto changes = wants_triton ? std::vector<Change>{} : roundabout_changes(search.needs(), builds);
    std::erase_if(changes, [](const Change& change) { return !change.order; });
    // The build that comes nearest to fitting names the cause.
    const auto& build = changes.empty() || !changes.front().order ? *builds.front() : *changes.front().order->build;
    const auto fitting =
        std::ranges::find_if(builds, [&](const auto* one) { return !search.needs().objection_to(*one); });
    const auto objection = search.objection_to(fitting == builds.end() ? build : **fitting).value_or(Objection{});
    const bool is_pinned =
        std::ranges::any_of(search.requests(), [](const Request& request) { return !request.range.text().empty(); });
    Finding finding{
        .cause = std::string(objection.cause),
        .summary = is_pinned ? msg("no build of that PyTorch version fits") : msg("no build of PyTorch fits"),
        .evidence = {nearest((fitting == builds.end() ? build : **fitting).label(), objection)}};
    if (!changes.empty()) {
        finding.fix = fix_for(changes.front(), search.needs(), situation, preferences);
    } else if (wants_triton && fitting != builds.end()) {
        finding.summary = msg("no build of {package} fits", {{"package", "Triton"}});
        finding.fix = Fix{.summary = msg("leave it out")};
    } else {
        finding.fix = is_pinned ? Fix{.summary = msg("leave out the versions, and cuwhy will look at every release")}
                                : no_fix(search.needs(), situation);
    }
    return finding;
}

Finding no_offer_fits(const StackSearch& search) {
    const Request& request = search.requests().front();
    const auto offers = offers_for(request, search.needs());
    if (offers.empty()) return never_published({request}, search.needs());
    // One that only the driver or the Python keeps out is nearer than one without code for the GPU.
    const auto objection = [&](const Offer& offer) {
        return objection_to(offer, search.needs())
            .value_or(Objection{"package-cuda-mismatch", msg("no PyTorch that it goes with fits here")});
    };
    const auto near =
        std::ranges::find_if(offers, [&](const Offer& offer) { return !objection(offer).cause.starts_with("gpu"); });
    const Offer& offer = near == offers.end() ? offers.front() : *near;
    Finding finding{.cause = std::string(objection(offer).cause),
                    .summary = msg("no build of {package} fits", {{"package", request.text()}}),
                    .evidence = {nearest(offer.install().package + " " + offer.version.text(), objection(offer))},
                    .fix = Fix{.summary = msg("leave it out, or use another machine"),
                               .remarks = what_would_allow_more(search, std::nullopt)}};
    if (!finding.fix->remarks.empty()) finding.fix->summary = msg("change what stands in the way");
    if (!request.range.text().empty() && StackSearch({{.package = request.package}}, search.needs()).best(kWheels))
        finding.fix->summary = msg("leave out the versions, and cuwhy will look at every release");
    return finding;
}

/// What the best that it can have by itself is built for.
Evidence demand_of(const Requests& requests, const Needs& needs) {
    const Stack stack = StackSearch(requests, needs).best(kWheels).value_or(Stack{});
    const auto label = verbatim(texts_of(requests));
    if (stack.others.empty())
        return {label, msg("here, that is PyTorch {build}", {{"build", stack.torch->label()}}), ""};
    const Offer& offer = stack.others.front();
    const std::vector<Argument> names{
        {"version", offer.version.text()},
        {"cuda", offer.cuda().text()},
        {"range", offer.needs_torch() ? offer.addon->torch->text() : ""},
        {"cudnn", offer.framework == nullptr ? "" : offer.framework->cudnn.value_or(Version{}).text()}};
    if (offer.needs_torch())
        return {label, msg("{version} needs torch{range} for CUDA {cuda}", names),
                std::string(catalog::AddonBuild::kFile)};
    return {label,
            offer.framework != nullptr && offer.framework->cudnn
                ? msg("{version} needs CUDA {cuda} and cuDNN {cudnn}", names)
                : msg("{version} needs CUDA {cuda}", names),
            ""};
}

Finding conflict(const Requests& one, const Requests& other, const StackSearch& search) {
    return {.cause = "package-cuda-mismatch",
            .summary =
                msg("{one} and {other} do not go together here", {{"one", texts_of(one)}, {"other", texts_of(other)}}),
            .evidence = {demand_of(one, search.needs()), demand_of(other, search.needs())},
            .fix = Fix{.summary = msg("allow other versions of one of them, or give each its own environment"),
                       .remarks = what_would_allow_more(search, std::nullopt)}};
}

Finding obstacle_to(const StackSearch& search, const Situation& situation, const Preferences& preferences) {
    // PyTorch and what is released with it count as one demand.
    std::vector<Requests> demands(1);
    for (const auto& request : search.requests())
        (request.is_torchs() ? demands.front() : demands.emplace_back()).push_back(request);
    std::erase_if(demands, [](const Requests& demand) { return demand.empty(); });
    for (const auto& demand : demands) {
        const StackSearch alone(demand, search.needs());
        if (!alone.best(kWheels))
            return demand.front().is_torchs() ? no_torch_fits(alone, situation, preferences) : no_offer_fits(alone);
    }
    for (auto second = demands.begin() + 1; second < demands.end(); ++second) {
        for (auto first = demands.begin(); first != second; ++first) {
            Requests pair = *first;
            append(pair, *second);
            if (!StackSearch(pair, search.needs()).best(kWheels)) return conflict(*first, *second, search);
        }
    }
    return {
        .cause = "package-cuda-mismatch",
        .summary = msg("any two of {asked} go together here, but not all", {{"asked", texts_of(search.requests())}}),
        .fix = Fix{.summary = msg("leave one out, or give it its own environment")}};
}

/// What is asked for, or asked on, that the catalog has not seen. Empty when there is nothing such.
Message beyond_the_catalog(const StackSearch& search) {
    const Needs& needs = search.needs();
    const auto& catalog = needs.catalog();
    bool admits_the_newest = true;
    for (const auto& request : search.requests()) {
        const auto pin = request.range.pin();
        const auto newest = newest_known(request, catalog);
        admits_the_newest = admits_the_newest && (!newest || request.range.admits_some_build_of(*newest));
        if (request.cuda > catalog.cuda_releases.back().version[0])
            return verbatim("CUDA " + std::to_string(*request.cuda));
        const bool is_unseen = request.package == "torch" && pin && cuda_of_variant(pin->local()) &&
                               !catalog.knows_whether_published(*pin, pin->local());
        if (is_unseen && search.torch_builds(Shelf::wheels).empty()) return verbatim(request.text());
    }
    if (!admits_the_newest) return {};
    for (const auto& gpu : needs.gpus()) {
        if (catalog.architecture(*gpu.capability) == nullptr) return diagnose::gpu_name(gpu);
    }
    const auto& python = needs.python();
    return python && catalog.is_past_its_pythons(*python) ? verbatim("Python " + python->series().text()) : Message{};
}

}  // namespace

Finding why_nothing_fits(const StackSearch& search, const Situation& situation, const Preferences& preferences) {
    auto finding = obstacle_to(search, situation, preferences);
    const auto what = beyond_the_catalog(search);
    if (what.empty() || finding.severity == Severity::note) return finding;
    // An older Python is a way that is known to work.
    return {.cause = "newer-than-catalog",
            .severity = Severity::note,
            .summary = catalog::Catalog::does_not_reach(what),
            .explanation = {msg("A build may well exist. Once it is installed, cuwhy can check it by its own files.")},
            .fix = finding.cause == "wheel-not-for-python" ? finding.fix : std::nullopt};
}

std::vector<Message> what_would_allow_more(const StackSearch& search, const std::optional<Stack>& stack) {
    const Requests& requests = search.requests();
    const Needs& needs = search.needs();
    const auto lead = requests.front().is_torchs() ? "torch" : requests.front().package;
    auto best = stack ? stack->lead_version(requests) : Version{};
    const auto better_with = [&](const Needs& changed) {
        auto other = StackSearch(requests, changed).best(kWheels);
        return other && other->lead_version(requests) > best ? other : std::nullopt;
    };
    std::vector<Message> lines;
    if (const auto other = needs.driver_is_assumed() ? std::nullopt : better_with(needs.with_newest_driver())) {
        const auto cuda = other->torch != nullptr ? other->torch->cuda : other->others.front().cuda();
        lines.push_back(msg("A newer driver ({least} or later) would allow {package} {version}.",
                            {{"least", needs.driver_range(cuda).least.value_or(Version{}).text()},
                             {"package", product_name(lead)},
                             {"version", other->lead_version(requests).text()}}));
    }
    Message by_python;
    // The nearest Python that gives the most.
    constexpr int kOldestMinor = 6;
    std::vector<Version> pythons;
    for (int minor = kOldestMinor; needs.python() && minor <= needs.catalog().torch_builds.back().pythons.back()[1];
         ++minor)
        pythons.push_back({3, minor});
    std::ranges::stable_sort(pythons, {}, [&](const Version& python) {
        return std::abs(python[1] - needs.python().value_or(Version{})[1]);
    });
    for (const auto& python : pythons) {
        const auto other = better_with(needs.with_python(python));
        if (!other) continue;
        best = other->lead_version(requests);
        by_python = msg("Python {python} would allow {package} {version}.",
                        {{"python", python.text()}, {"package", product_name(lead)}, {"version", best.text()}});
    }
    if (!by_python.empty()) lines.push_back(by_python);
    return lines;
}

}  // namespace cuwhy::remedy
