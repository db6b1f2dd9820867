#include "base/text.h"
#include "diagnose/commands.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::package_cuda_mismatch {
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

/// The first PyTorch that a companion's series was released with, for one that does not say what it needs.
std::optional<Version> first_torch_of(const Situation& situation, const Package& companion) {
    if (!companion.version || companion.version->is_prerelease()) return std::nullopt;
    for (const auto& row : situation.catalog.builds_of("torch")) {
        if (row.goes_with(companion.name).value_or(Version{}).series() == companion.version->series())
            return row.version;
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
    if (!too_old && (declared.admits(torch.version->release()) || same_series)) return std::nullopt;

    const std::vector<Argument> names{{"package", companion.name},
                                      {"range", too_old ? ">=" + first.value_or(Version{}).text() : declared.text()}};
    // A vendor's own build may have been made to fit, whatever its version says.
    return Finding{
        .severity = torch.version->is_prerelease() ? Severity::warning : Severity::error,
        .certainty = Certainty::likely,
        .summary = msg("this {package} was made for another release of PyTorch", names),
        .evidence = {{{},
                      msg("needs torch{range}", names),
                      too_old ? "builds.tsv" : within(companion, companion.needs_torch.source())}},
        .explanation = {
            msg("\"import {package}\" fails, with \"undefined symbol\" or with an operator that \"does not exist\".",
                names)}};
}

/// JAX passes over a plugin of another release than its jaxlib.
Findings other_plugin(const Situation& situation) {
    const Package& jax = *situation.framework;
    const Package* plugin = situation.facts.package("jax-cuda" + jax.cuda.value_or().text() + "-plugin");
    if (plugin == nullptr || !plugin->version || !jax.version || plugin->version->first(3) == jax.version->first(3))
        return {};
    return {{.certainty = Certainty::likely,
             .subject = jax.name,
             .summary = msg("jaxlib and its CUDA plugin are of different releases"),
             .evidence = {package_evidence(jax), package_evidence(*plugin)},
             .explanation = {msg("JAX then leaves out the plugin's kernels, or the GPU altogether.")}}};
}

Findings detect(const Situation& situation) {
    if (situation.views(Framework::jax)) return other_plugin(situation);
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

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto name = lower(symptom.value("companion"));
    if (symptom.id == "missing-library") {
        // A package that asks for the runtime of another CUDA than PyTorch's.
        const auto wanted = Version::parse_plain(after(symptom.value("library"), "libcudart.so."));
        const bool other_major = wanted && situation.build.cuda && (*wanted)[0] != (*situation.build.cuda)[0];
        finding.odds = other_major ? 55 : 0;
        finding.summary = msg("a package was built for another CUDA than PyTorch");
        finding.fix = Fix{.summary = msg("install the package's build for the same CUDA as PyTorch")};
        return;
    }
    if (symptom.value("printed_by") == "jax") {
        finding.summary = msg("jax, jaxlib and the CUDA plugin are of different releases");
        finding.fix = Fix{.summary = msg("install them together"),
                          .commands = {pip(situation, {"install", "--upgrade", "jax[cuda12]"})}};
        return;
    }
    finding.subject = name.empty() ? (contains(symptom.text, "torchaudio") ? "torchaudio" : "torchvision") : name;
    const std::vector<Argument> names{{"package", finding.subject},
                                      {"theirs", symptom.value("companion_cuda")},
                                      {"ours", symptom.value("torch_cuda")}};
    const bool has_both = !symptom.value("companion_cuda").empty() && !symptom.value("torch_cuda").empty();
    finding.summary = has_both ? msg("{package} is built for CUDA {theirs}, and PyTorch for CUDA {ours}", names)
                               : msg("this {package} was made for another build of PyTorch", names);
    finding.explanation = {
        msg("They must be installed as one set, from one index. The driver and the toolkit play no part.")};
    if (!is_torch_companion(finding.subject))
        finding.fix = Fix{.summary = msg("install the build of {package} for your PyTorch and CUDA {ours}", names)};
}

}  // namespace

Cause cause() {
    return {
        .id = "package-cuda-mismatch",
        .stage = Stage::packages,
        .explained_by = {"cpu-only-build"},
        .shown_by = {{"companion-cuda", 96}, {"companion-broken", 85}, {"missing-library", 0}},
        .is_per_framework = true,
        .title = msg("packages were made for different releases"),
        .meaning = msg("torchvision and torchaudio are compiled against one PyTorch and one CUDA. Installing them one "
                       "by one, or from different indexes, mixes sets."),
        .signs = msg("\"PyTorch and torchvision were compiled with different CUDA versions\", or \"operator "
                     "torchvision::nms does not exist\"."),
        .cure = msg("Install the whole set with one command, from one index."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::package_cuda_mismatch
