#include <algorithm>

#include "diagnose/cause.h"
#include "diagnose/context.h"
#include "diagnose/install_requests.h"

namespace cuwhy::diagnose::causes::wheel_not_published {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto install = FailedInstall::of(situation, symptom);
    if (!install || !install->is_framework) return;
    // Other tags of the same version, or its neighbours on both sides, show that the installer looked in the right
    // place.
    const bool neighbours_are_there =
        install->pin && install->offered && !install->nothing_was_offered() && !install->only_newer_was_offered() &&
        std::ranges::any_of(*install->offered, [&](const Version& version) { return version >= *install->pin; }) &&
        (install->saw_torch_index || !install->asks_for_variant());
    if (neighbours_are_there && install->was_published != true) finding.odds = 70;
    // Tagged builds of JAX are listed only on its own index, so the installer did look there.
    const bool other_tags_are_there =
        install->package == "jaxlib" && install->asks_for_variant() && install->saw_torch_index;
    if (other_tags_are_there) finding.odds = 65;
    if (install->pin && install->pin->is_prerelease() && !install->nothing_was_offered()) finding.odds = 65;
    if (install->was_published == false) finding.odds = 90;
    finding.subject = install->package;
    finding.summary = msg("{package} does not exist", {{"package", install->requirement()}});
    finding.explanation = {
        msg("Each release is built for a few CUDA versions only, and nightly builds are deleted after some weeks. The "
            "tag need not match nvidia-smi or nvcc.")};
    if (install->package != "torch" && !is_torch_companion(install->package))
        finding.fix = Fix{.summary = msg("ask for one of the versions that the installer lists")};
}

}  // namespace

Cause cause() {
    return {
        .id = "wheel-not-published",
        .stage = Stage::installing,
        .explained_by = {"platform-unsupported"},
        .shown_by = {{"no-such-version", 0}},
        .title = msg("that version and variant never existed"),
        .meaning = msg("Each release is built for two or three CUDA versions only. The tag is not the version that "
                       "nvidia-smi or nvcc prints."),
        .signs = msg("\"No matching distribution found\", with a list of versions that lacks the one you asked for."),
        .cure = msg("Take one that exists. \"cuwhy pick torch --all\" lists them."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::wheel_not_published
