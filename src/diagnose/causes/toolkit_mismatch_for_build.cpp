#include "diagnose/building.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "diagnose/toolkit_advice.h"

namespace cuwhy::diagnose::causes::toolkit_mismatch_for_build {
namespace {

Findings detect(const Situation& situation) {
    const Toolkit* toolkit = building_toolkit(situation);
    const auto& ours = situation.build.cuda;
    if (toolkit == nullptr || situation.torch == nullptr || !ours || toolkit->version->starts_with(ours->up_to(2)))
        return {};
    Finding finding{.summary = msg("the toolkit is CUDA {toolkit}, and PyTorch was built with CUDA {torch}",
                                   {{"toolkit", toolkit->version->text()}, {"torch", ours->text()}}),
                    .evidence = {toolkit_evidence(*toolkit), package_evidence(*situation.torch)},
                    .explanation = {msg("PyTorch refuses to compile an extension with another major release.")},
                    .fix = get_toolkit(situation, ours)};
    if ((*toolkit->version)[0] == (*ours)[0]) {
        return {{.severity = Severity::note,
                 .summary = finding.summary,
                 .explanation = {msg("PyTorch only warns of that, and most extensions work. A few, such as apex, "
                                     "demand the same release.")}}};
    }
    // One of the same major release that is here already will do.
    const Toolkit* near = toolkit_of_release(situation.facts, ours->first(1));
    if (toolkit_of_release(situation.facts, *ours) == nullptr && near != nullptr && near->has_nvcc.is(true))
        finding.fix = select_toolkit(situation.facts, *near);
    return {finding};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto ours = Version::parse_plain(symptom.value("torch_cuda"));
    const std::vector<Argument> names{{"toolkit", symptom.value("toolkit")}, {"torch", symptom.value("torch_cuda")}};
    finding.summary = ours && !symptom.value("toolkit").empty()
                          ? msg("the toolkit is CUDA {toolkit}, and PyTorch was built with CUDA {torch}", names)
                          : msg("the toolkit is of another CUDA release than PyTorch");
    finding.explanation = {
        msg("That matters only now, because an extension is being compiled. The version in nvidia-smi plays no part.")};
    finding.fix = get_toolkit(situation, ours ? ours->series() : situation.build.cuda);
    finding.fix->remarks.push_back(
        msg("Or install a PyTorch for the toolkit that you have: \"cuwhy pick torch --all\" lists the builds."));
}

}  // namespace

Cause cause() {
    return {
        .id = "toolkit-mismatch-for-build",
        .stage = Stage::compiling,
        .shown_by = {{"toolkit-differs", 96}},
        .title = msg("the toolkit differs from the framework's CUDA"),
        .meaning = msg("An extension must be compiled with the same major CUDA release as PyTorch was. Some builds "
                       "also demand the same minor."),
        .signs =
            msg("\"The detected CUDA version (12.2) mismatches the version that was used to compile PyTorch (11.3)\"."),
        .cure = msg("Point CUDA_HOME at a toolkit of PyTorch's version, or install a PyTorch for the toolkit's."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::toolkit_mismatch_for_build
