#include "diagnose/diagnose.h"

#include <set>

#include "base/path.h"
#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/detector.h"
#include "diagnose/evaluator.h"
#include "diagnose/sequel.h"
#include "diagnose/weighing.h"

namespace cuwhy::diagnose {
namespace {

using catalog::Cause;

bool explains(const Finding& root, const Finding& finding, const catalog::Causes& causes) {
    const Stage stage = causes.of(root).stage;
    const bool other_framework =
        !root.framework.empty() && !finding.framework.empty() && root.framework != finding.framework;
    // What is wrong with one package says nothing of another.
    const bool other_package =
        finding.stands_alone && stage == causes.of(finding).stage && root.subject != finding.subject;
    const bool is_beneath = finding.stands_alone && stage <= Stage::devices;
    return root.severity != Severity::note && !root.is_candidate() && !other_framework && !other_package &&
           !is_beneath && causes.of(finding).is_explained_by(root.cause);
}

/// Moves each finding that another explains into that one's evidence.
void fold_consequences(Findings& findings, const catalog::Causes& causes) {
    for (size_t index = findings.size(); index-- > 0;) {
        const auto root = std::ranges::find_if(
            findings, [&](const Finding& other) { return explains(other, findings[index], causes); });
        if (root == findings.end()) continue;
        if (findings[index].certainty != Certainty::possible)
            root->evidence.push_back({msg("Also"), findings[index].summary, ""});
        findings.erase(findings.begin() + static_cast<std::ptrdiff_t>(index));
    }
}

Finding lowered_if_optional(Finding finding, const catalog::Catalog& catalog) {
    const auto* package = finding.subject.empty() ? nullptr : catalog.package(finding.subject);
    if (package == nullptr || !package->has_optional_kernels) return finding;
    return {.cause = finding.cause,
            .severity = Severity::note,
            .subject = finding.subject,
            .summary = msg("the optional kernels of {package} do not run here. It works without them",
                           {{"package", finding.subject}})};
}

/// NCCL serves only several GPUs, and add-ons for it are left behind whenever PyTorch's copy changes.
bool is_about_nccl_alone(const Finding& finding, const Situation& view) {
    const auto is_nccl = [](const loader::Load& load) { return cuda_part_of(path::filename(load.name)) == "nccl"; };
    return view.catalog.causes.of(finding).stage == Stage::libraries && view.framework->is_gpu_package &&
           !view.framework->links_cuda && view.catalog.package(view.framework->name) == nullptr &&
           std::ranges::all_of(view.failed_loads, is_nccl);
}

/// Beside something else that uses the GPU, a package that is only incidental is worth a note.
Finding weighed_by_its_part(Finding finding, const Situation& view) {
    const Package* package = view.facts.package(finding.subject);
    if (package == nullptr || finding.severity == Severity::note || !is_beside_a_cuda_build(package, view))
        return finding;
    const bool matters_little =
        is_incidental(*package, view) || (package == view.framework && is_about_nccl_alone(finding, view));
    if (!matters_little) return finding;
    // An extension with symbols that PyTorch lacks stops whatever imports it.
    if (package != view.framework && view.catalog.causes.of(finding).stage != Stage::code) return finding;
    return {.cause = finding.cause,
            .severity = Severity::note,
            .certainty = finding.certainty,
            .subject = finding.subject,
            .summary = finding.summary,
            .explanation = {msg("That matters only to a program that uses {package} on the GPU.",
                                {{"package", product_name(package->name)}})}};
}

/// Where a package that was asked for pins another PyTorch, whatever else was made for that one fails with it.
void fold_into_broken_pin(Findings& findings, const Situation& situation) {
    const Package* torch = situation.facts.package("torch");
    if (torch == nullptr || !torch->version) return;
    const auto package_of = [&](const Finding& finding) {
        const bool is_such = situation.catalog.causes.of(finding).stage == Stage::packages && finding.symptom.empty();
        return is_such ? situation.facts.package(finding.subject) : nullptr;
    };
    const auto pin_of = [](const Package& package) { return package.needs_torch.value_or().pin(); };
    const auto found = std::ranges::find_if(findings, [&](const Finding& finding) {
        const Package* package = package_of(finding);
        return finding.severity == Severity::error && package != nullptr && package->is_gpu_package &&
               package->needed_by.empty() &&
               pin_of(*package).value_or(*torch->version).series() != torch->version->series();
    });
    if (found == findings.end()) return;
    // A copy, as the list is about to change.
    const Finding root{.cause = found->cause, .subject = found->subject};
    const Version pin = pin_of(*package_of(*found)).value_or(Version{});
    std::vector<std::string> others;
    std::erase_if(findings, [&](const Finding& finding) {
        const Package* package = package_of(finding);
        const bool follows = package != nullptr && package->name != root.subject && package->runs_on_torch() &&
                             package->needs_torch.value_or().admits(pin);
        if (follows) add_once(others, package->name);
        return follows;
    });
    const auto kept = std::ranges::find_if(
        findings, [&](const Finding& one) { return one.subject == root.subject && one.cause == root.cause; });
    if (!others.empty())
        kept->evidence.push_back(
            {msg("Also"), msg("these do not fit this PyTorch either: {packages}", {{"packages", join(others, ", ")}}),
             ""});
}

/// Several causes may say of one package that its optional kernels do not run.
void drop_repeated_notes(Findings& findings) {
    std::set<std::string> said;
    std::erase_if(findings, [&](const Finding& finding) {
        return finding.severity == Severity::note && !finding.subject.empty() &&
               !said.insert(finding.subject + render(finding.summary)).second;
    });
}

/// Adds what the cause's detectors find with one framework in view.
void detect_in(const Situation& view, const Cause& cause, Findings& findings) {
    const size_t first = findings.size();
    for (const auto name : cause.detectors) {
        const auto find = find_detector(name)->find;
        for (auto& lead : find == nullptr ? Leads{} : find(view)) {
            lead.detector = name;
            lead.cause = &cause;
            auto finding = judge(lead, view, lead.symptom == nullptr ? Finding{} : draft_from(*lead.symptom));
            const auto says_the_same = [&](const Finding& other) {
                return other.subject == finding->subject && render(other.summary) == render(finding->summary);
            };
            if (!finding ||
                std::any_of(findings.begin() + static_cast<std::ptrdiff_t>(first), findings.end(), says_the_same))
                continue;
            findings.push_back(weighed_by_its_part(lowered_if_optional(std::move(*finding), view.catalog), view));
            if (cause.is_per_framework && view.framework != nullptr) findings.back().framework = view.framework->name;
        }
    }
}

}  // namespace

void sort_findings(Findings& findings, const catalog::Catalog& catalog) {
    std::ranges::stable_sort(findings, {}, [&](const Finding& finding) {
        // Candidates come last, the likeliest first. Within a stage, the first failure is the root of the later ones.
        const bool is_candidate = finding.is_candidate();
        return std::tuple(finding.severity, is_candidate, is_candidate ? -finding.odds : 0,
                          catalog.causes.of(finding).stage, finding.line);
    });
}

Findings diagnose(const Situation& situation) {
    Findings findings;
    const auto& other_views = situation.other_views();
    for (const auto& cause : situation.catalog.causes.all()) {
        Findings found;
        detect_in(situation, cause, found);
        for (const auto& view : other_views) {
            if (cause.is_per_framework) detect_in(view, cause, found);
        }
        weigh_symptoms(cause, situation, found);
        append(findings, std::move(found));
    }
    drop_repeated_notes(findings);
    lower_outlived(findings, situation);
    drop_outweighed(findings, situation);
    keep_own_verdicts(findings, situation);
    sort_findings(findings, situation.catalog);
    fold_consequences(findings, situation.catalog.causes);
    fold_into_broken_pin(findings, situation);
    return findings;
}

}  // namespace cuwhy::diagnose
