#include "diagnose/overview.h"

#include "base/text.h"
#include "diagnose/build_findings.h"

namespace cuwhy::diagnose {
namespace {

/// Why "no problem found" is less than "it works"; empty when it is not.
Message reservation(const Situation& situation) {
    if (situation.torch == nullptr && !situation.facts.packages.why().empty())
        return msg("but the packages could not be read");
    if (situation.torch == nullptr) return msg("but there is no PyTorch here to check");
    if (situation.facts.gpus.is_unknown()) return msg("but the GPU is not known. Name it with --gpu");
    const auto is_about_torch = [](const Unknown& unknown) { return unknown.fact.starts_with("torch"); };
    const auto is_native = [](const JudgedGpu& judged) {
        return judged.gpu.capability && judged.verdict.fit == catalog::Fit::native;
    };
    const bool complete = !situation.build.targets.empty() && !situation.gpus.empty() &&
                          std::ranges::all_of(situation.gpus, is_native) &&
                          std::ranges::none_of(unknowns(situation.facts), is_about_torch);
    return complete ? Message{} : msg("but not everything could be checked");
}

Message confirmation(const Situation& situation) {
    const std::vector<Argument> names{
        {"version", situation.torch->version_text()},
        {"gpu", situation.gpus.size() > 1 ? msg("GPUs") : gpu_name(situation.gpus.front().gpu)}};
    if (!situation.driver.cuda)
        return msg("PyTorch {version} has code for your {gpu}. The driver was not checked", names);
    return msg("PyTorch {version} fits your {gpu} and the driver", names);
}

std::vector<CudaVersion> cuda_versions(const Situation& situation) {
    std::vector<CudaVersion> rows;
    if (situation.driver.cuda) {
        rows.push_back({.of = CudaVersion::Of::driver,
                        .cuda = *situation.driver.cuda,
                        .detail = situation.facts.driver.version.value_or().text()});
    }
    for (const auto& toolkit : situation.facts.toolkits) {
        if (toolkit.version)
            rows.push_back(
                {CudaVersion::Of::toolkit, *toolkit.version, toolkit.cudnn.value(), toolkit.path, toolkit.on_path});
    }
    if (situation.build.cuda) {
        rows.push_back({CudaVersion::Of::framework, *situation.build.cuda, situation.build.cudnn,
                        situation.torch->version_text()});
    }
    return rows;
}

}  // namespace

CheckAnswer overview(const Situation& situation, const Findings& findings) {
    CheckAnswer answer{.verdict = reservation(situation),
                       .cuda_versions = cuda_versions(situation),
                       .toolkit_matters = !brings_own_cuda(situation)};
    answer.confirmed = answer.verdict.empty() && std::ranges::all_of(findings, [](const Finding& finding) {
                           return finding.severity == Severity::note;
                       });
    if (answer.confirmed) answer.verdict = confirmation(situation);
    if (answer.verdict.empty()) answer.verdict = msg("apart from what was ignored");
    for (const auto& judged : situation.gpus) answer.overview.push_back(gpu_evidence(situation, judged.gpu));
    append(answer.overview, driver_evidence(situation));
    append(answer.overview, python_evidence(situation.facts));
    if (situation.torch != nullptr) answer.overview.push_back(package_evidence(*situation.torch));
    if (!situation.build.targets.empty()) answer.overview.push_back(targets_evidence(situation));
    return answer;
}

}  // namespace cuwhy::diagnose
