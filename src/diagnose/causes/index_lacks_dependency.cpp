#include "diagnose/commands.h"
#include "diagnose/install_requests.h"

namespace cuwhy::diagnose::causes::index_lacks_dependency {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto install = FailedInstall::of(situation, symptom);
    if (!install || install->package.starts_with("torch") || situation.saw("torch-index") == nullptr) return;
    if (situation.saw("only-torch-index") == nullptr && install->is_framework) return;
    finding.odds = situation.saw("only-torch-index") == nullptr ? 50 : 87;
    finding.summary = msg("PyTorch's index does not have {package}", {{"package", install->requirement()}});
    finding.explanation = {
        msg("--index-url takes the place of PyPI, and that index has only PyTorch and a few of its dependencies.")};
    finding.fix = Fix{
        .summary = msg("install PyTorch with one command, and the rest from PyPI with a second"),
        .remarks = {msg(
            "Or write --extra-index-url for --index-url, and name PyTorch with its tag, as in torch==2.9.0+cu126.")}};
    if (situation.saw("bad-metadata-name") != nullptr) {
        finding.fix = Fix{.summary = msg("update pip, which passes over files of that index, and try again"),
                          .commands = {pip(situation, {"install", "--upgrade", "pip"})}};
    }
}

}  // namespace

Cause cause() {
    return {
        .id = "index-lacks-dependency",
        .stage = Stage::installing,
        .explained_by = {"platform-unsupported"},
        .shown_by = {{"no-such-version", 0}},
        .title = msg("the named index lacks a dependency"),
        .meaning = msg("--index-url replaces PyPI. PyTorch's index has few other packages, and old versions of those."),
        .signs = msg("\"No matching distribution found\" for some other package, after \"Looking in indexes: "
                     "https://download.pytorch.org/whl/...\"."),
        .cure = msg("Install PyTorch by itself, and the rest with a second command."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::index_lacks_dependency
