#include "diagnose/context.h"
#include "diagnose/toolkit_advice.h"

namespace cuwhy::diagnose::causes {
namespace {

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

Cause toolkit_mismatch_for_build() {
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
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
