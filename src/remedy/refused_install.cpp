#include "remedy/refused_install.h"

#include "base/text.h"
#include "remedy/build_search.h"
#include "remedy/search.h"

namespace cuwhy::remedy {
namespace {

/// The release of PyTorch that was asked for, by its own version or by a companion's.
std::optional<Version> release_asked_for(const Finding& finding, const Situation& situation) {
    const Package* asked = situation.facts.package(finding.subject);
    if (asked == nullptr || !asked->version) return std::nullopt;
    if (asked->name == "torch") return *asked->version;
    for (const auto& row : situation.catalog.builds_of("torch")) {
        if (row.goes_with(asked->name) == *asked->version)
            return Version::parse(row.version.text() + (asked->variant().empty() ? "" : "+" + asked->variant()));
    }
    return std::nullopt;
}

/// The very build; then the same release, with the nearest CUDA; then the same CUDA, with the nearest release.
void sort_by_likeness(Builds& builds, const Version& release) {
    const auto number = [](const Version& version, int first, int second) {
        return version[0] * first + version[1] * second + version[2];
    };
    const auto cuda = cuda_of_variant(release.local());
    std::ranges::stable_sort(builds, {}, [&](const Build* build) {
        const int cuda_distance =
            cuda ? std::abs(number(*cuda, 100, 1) - number(build->cuda.value_or(Version{}), 100, 1)) : 0;
        return std::tuple(build->version != release, build->version == release || cuda_distance != 0,
                          std::abs(number(release, 10000, 100) - number(build->version, 10000, 100)), cuda_distance);
    });
}

/// For a request without a release, on an index that has nothing for this Python: the nearest CUDA that has.
const Build* on_a_later_index(const BuildSearch& search, const Situation& situation) {
    const Symptom* index = situation.saw("torch-index");
    const auto cuda = index == nullptr ? std::nullopt : cuda_of_variant(index->value("variant"));
    const auto& rows = situation.catalog.builds_of("torch");
    const bool exists = std::ranges::find(rows, cuda, &Build::cuda) != rows.end();
    if (!cuda || (exists && !search.limits().python())) return nullptr;
    const Build* nearest = nullptr;
    for (const Build* build : search.candidates("torch")) {
        if (build->cuda >= cuda && !search.objection_to(*build) && (nearest == nullptr || build->cuda < nearest->cuda))
            nearest = build;
    }
    // If that index does have one, the fault lies elsewhere.
    return nearest == nullptr || nearest->cuda == cuda ? nullptr : nearest;
}

/// The installer has listed releases, and the oldest of them is later.
bool offers_only_later(const Version& release, const Situation& situation) {
    return std::ranges::any_of(situation.symptoms, [&](const Symptom& symptom) {
        return Version::parse(before(symptom.value("offered"), ",")).value_or(Version{}) > release;
    });
}

/// With the Python known, both faults get the one command that works.
bool is_python_at_fault(const Finding& finding, const diagnose::Findings& findings,
                        const std::optional<Version>& release, const Situation& situation) {
    return std::ranges::any_of(findings, [&](const Finding& other) {
        return situation.catalog.causes.of(other).repair.is(By::other_python) &&
               (&other == &finding || situation.facts.python_version() ||
                (release && offers_only_later(*release, situation)));
    });
}

}  // namespace

Fix fix_refused_install(const Finding& finding, const diagnose::Findings& findings, const Situation& situation,
                        const Preferences& preferences) {
    // What the text names was asked for, and is not there.
    Facts empty = situation.facts;
    empty.packages = {{}, ""};

    const Situation before(empty, situation.catalog);
    const MachineLimits limits(before);
    const BuildSearch search({}, limits, installed_companions(situation.facts));

    const auto release = release_asked_for(finding, situation);
    if (const Build* later = release ? nullptr : on_a_later_index(search, situation))
        return fix_for({.selection = search.select(Stack::of(*later))}, limits, before, preferences);
    auto builds = search.candidates("torch");
    if (release && !release->is_prerelease()) sort_by_likeness(builds, *release);
    const bool python_is_at_fault = is_python_at_fault(finding, findings, release, situation);
    for (const Build* build : builds) {
        const auto python = python_is_at_fault || (release == build->version && search.objection_to(*build))
                                ? std::optional(search.newest_python_for(*build))
                                : std::nullopt;
        if ((python ? search.with(limits.with_python(*python)) : search).objection_to(*build)) continue;
        if (!release && limits.gpus().empty()) break;
        Fix fix =
            fix_for({.selection = search.select(Stack::of(*build)), .new_python = python}, limits, before, preferences);
        if (situation.catalog.causes.of(finding).repair.is(By::naming_the_index) && !python && build->on_index) {
            fix.remarks.push_back(msg("In a requirements file, add this line at the top: --extra-index-url {url}",
                                      {{"url", preferences.index_of(*build->package) + "/" + build->variant}}));
        }
        if (python) fix.remarks.insert(fix.remarks.begin(), msg("That Python must be a 64-bit one."));
        if (release && *release != build->version)
            fix.remarks.push_back(
                msg("No build of {release} fits, so this is the nearest that does.", {{"release", release->text()}}));
        return fix;
    }
    return {.summary = msg("ask which build fits that machine and its Python, by running this there"),
            .commands = {Command::of({"cuwhy", "pick", "torch"})},
            .remarks = {msg("PyTorch needs a 64-bit Python, and comes to a new Python some months after its release."),
                        msg("The 64-bit Python 3.12 has the most builds to choose from. With conda: conda create -n "
                            "NEW_NAME python=3.12")}};
}

}  // namespace cuwhy::remedy
