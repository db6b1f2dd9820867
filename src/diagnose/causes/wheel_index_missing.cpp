#include "diagnose/context.h"
#include "diagnose/install_requests.h"

namespace cuwhy::diagnose::causes::wheel_index_missing {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto install = FailedInstall::of(situation, symptom);
    if (!install || !install->is_framework || !install->asks_for_variant() || install->saw_torch_index ||
        install->was_published == false)
        return;
    finding.odds = 93;
    finding.has_no_rival = true;
    finding.subject = install->package;
    finding.summary = msg("{package} is not on the index that was asked", {{"package", install->requirement()}});
    finding.explanation = {
        msg("PyPI has no versions with a + in them. They are on the project's own index, which the command must name. "
            "This is not a CUDA problem.")};
    if (install->package.starts_with("jax")) {
        finding.fix = Fix{
            .summary = msg("add -f https://storage.googleapis.com/jax-releases/jax_cuda_releases.html to the command")};
    } else if (install->package != "torch" && !is_torch_companion(install->package)) {
        finding.fix = Fix{.summary = msg("add the project's own index to the command, as its install guide says")};
    }
}

}  // namespace

Cause cause() {
    return {
        .id = "wheel-index-missing",
        .stage = Stage::installing,
        .explained_by = {"platform-unsupported"},
        .shown_by = {{"no-such-version", 0}},
        .title = msg("a +cu version was asked of an index that lacks it"),
        .meaning = msg("Versions such as 2.1.2+cu118 are only on PyTorch's own index. \"pip freeze\" writes them down "
                       "without that address."),
        .signs =
            msg("\"No matching distribution found for torch==2.1.2+cu118\", with a list of versions that have no +."),
        .cure = msg("Add --extra-index-url https://download.pytorch.org/whl/cu118, with your own tag, to the command "
                    "or the requirements file."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::wheel_index_missing
