#include "base/text.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes {
namespace {

/// Later releases compare only the first number of the CUDA version.
bool demands_same_minor(const Package& companion) {
    if (!companion.version) return false;
    if (companion.name == "torchvision") return *companion.version < Version{0, 16};
    return *companion.version >= Version{0, 13} && *companion.version <= Version{2, 11, 0};
}

std::optional<Finding> other_cuda(const Package& torch, const Package& companion) {
    if (!torch.cuda) return std::nullopt;
    const std::vector<Argument> names{
        {"package", companion.name}, {"theirs", companion.cuda.value_or().text()}, {"ours", torch.cuda->text()}};
    if (companion.name == "torchvision" && companion.backend.is(Backend::cpu)) {
        return Finding{
            .severity = Severity::warning,
            .summary = msg("torchvision is a CPU-only build, beside a PyTorch for CUDA {ours}", names),
            .explanation = {msg(
                "Its own operations, such as nms and roi_align, fail on the GPU. Transforms and most models work.")}};
    }
    const size_t digits = companion.cuda && companion.cuda->size() > 1 && demands_same_minor(companion) ? 2 : 1;
    if (!companion.cuda || companion.cuda->first(digits) == torch.cuda->first(digits)) return std::nullopt;
    return Finding{.summary = msg("{package} is built for CUDA {theirs}, and PyTorch for CUDA {ours}", names),
                   .explanation = {msg("\"import {package}\" fails: it says that the two \"were compiled with "
                                       "different CUDA\" versions, or that it cannot open libcudart.",
                                       names)}};
}

/// The first PyTorch that a companion was released with, for one that does not say what it needs.
std::optional<Version> first_torch_of(const Situation& situation, const Package& companion) {
    if (!companion.version || companion.version->is_prerelease()) return std::nullopt;
    for (const auto& row : situation.catalog.torch_companions) {
        if (row.version_of(companion.name) == *companion.version) return row.torch;
    }
    return std::nullopt;
}

std::optional<Finding> other_torch(const Situation& situation, const Package& torch, const Package& companion) {
    if (!torch.version) return std::nullopt;
    const VersionRange declared = companion.needs_torch.value_or();
    const auto first = first_torch_of(situation, companion);
    const bool too_old = declared.text().empty() && first && torch.version->series() < first->series();
    // Patch releases keep their binary interface.
    const bool same_series = declared.pin() && declared.pin().value_or(Version{}).series() == torch.version->series();
    if (!too_old && (declared.admits(*torch.version) || same_series)) return std::nullopt;

    const std::vector<Argument> names{{"package", companion.name},
                                      {"range", too_old ? ">=" + first.value_or(Version{}).text() : declared.text()}};
    // A vendor's own build may have been made to fit, whatever its version says.
    return Finding{
        .severity = torch.version->is_prerelease() ? Severity::warning : Severity::error,
        .certainty = Certainty::likely,
        .summary = msg("this {package} was made for another release of PyTorch", names),
        .evidence = {{{},
                      msg("needs torch{range}", names),
                      too_old ? "pytorch-companions.tsv" : within(companion, companion.needs_torch.source())}},
        .explanation = {
            msg("\"import {package}\" fails, with \"undefined symbol\" or with an operator that \"does not exist\".",
                names)}};
}

Findings detect(const Situation& situation) {
    Findings findings;
    if (situation.torch == nullptr) return findings;
    for (const auto& companion : *situation.facts.packages) {
        if (!is_torch_companion(companion.name)) continue;
        auto finding = other_torch(situation, *situation.torch, companion);
        if (!finding) finding = other_cuda(*situation.torch, companion);
        if (!finding) continue;
        finding->subject = companion.name;
        finding->evidence.insert(finding->evidence.begin(),
                                 {package_evidence(*situation.torch), package_evidence(companion)});
        append(finding->evidence, python_evidence(situation.facts));
        findings.push_back(std::move(*finding));
    }
    return findings;
}

}  // namespace

Cause package_cuda_mismatch() {
    return {
        .id = "package-cuda-mismatch",
        .stage = Stage::packages,
        .title = msg("packages were made for different releases"),
        .meaning = msg("torchvision and torchaudio are compiled against one PyTorch and one CUDA. Installing them one "
                       "by one, or from different indexes, mixes sets."),
        .signs = msg("\"PyTorch and torchvision were compiled with different CUDA versions\", or \"operator "
                     "torchvision::nms does not exist\"."),
        .cure = msg("Install the whole set with one command, from one index."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes
