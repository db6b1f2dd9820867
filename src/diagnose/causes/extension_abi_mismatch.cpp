#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const auto name = symptom.extension;
    const std::vector<Argument> names{{"package", name.empty() ? msg("a compiled extension") : verbatim(name)},
                                      {"built", symptom.value("built_for")}};
    if (contains(symptom.text, "cannot open shared object") || contains(symptom.text, "DLL load")) finding.odds = 66;
    if (symptom.id == "symbol-missing") finding.odds = name.empty() && situation.torch == nullptr ? 0 : 62;
    // xformers says the same when it has merely no build at all.
    if (symptom.value("printed_by") == "xformers" && symptom.value("built_for").empty()) finding.odds = 66;
    finding.summary = symptom.value("built_for").empty()
                          ? msg("{package} was built for another release of the framework", names)
                          : msg("{package} was built for PyTorch {built}, which is not the one here", names);
    if (situation.torch != nullptr && situation.torch->version)
        finding.evidence.push_back(package_evidence(*situation.torch));
    finding.explanation = {
        msg("An extension works only with the release that it was compiled against. The driver and the toolkit play no "
            "part.")};
    finding.fix = Fix{
        .summary = msg("install the build of {package} for your release, or compile it again here", names),
        .remarks = {msg("To compile, give pip --no-build-isolation --no-cache-dir --force-reinstall --no-deps, and "
                        "delete any old build folder. Install the framework first, and do not change it afterwards.")}};
    if (name == "flash-attn") {
        finding.fix->commands = {{Command::Kind::set, {"FLASH_ATTENTION_FORCE_BUILD", "TRUE"}},
                                 pip(situation, {"install", "--no-build-isolation", "--no-cache-dir",
                                                 "--force-reinstall", "--no-deps", "flash-attn"})};
        finding.fix->remarks = {
            msg("That needs nvcc, and takes long. A ready wheel from its GitHub releases must match in every field: "
                "CUDA, torch, cxx11abi and Python.")};
    }
    if (name != "xformers" || situation.torch_row == nullptr) return;
    const auto* companions = situation.catalog.companions_of(situation.torch_row->version, "");
    // The index has had xformers since PyTorch 2.1.
    if (companions == nullptr || !companions->xformers || companions->torch < Version{2, 1}) return;
    finding.fix =
        Fix{.summary = msg("install xformers {version}, which was made for this PyTorch",
                           {{"version", companions->xformers->text()}}),
            .commands = {pip(situation,
                             {"install", "--no-deps", "--force-reinstall", "xformers==" + companions->xformers->text(),
                              "--index-url", "https://download.pytorch.org/whl/" + situation.torch_row->variant})}};
}

}  // namespace

Cause extension_abi_mismatch() {
    return {
        .id = "extension-abi-mismatch",
        .stage = Stage::packages,
        .explained_by = {"library-shadowed", "cpu-only-build", "package-cuda-mismatch"},
        .shown_by = {{"abi-mismatch", 86}, {"needs-cuda-torch", 35}, {"symbol-missing", 62}},
        .title = msg("an extension was built for another framework release"),
        .meaning = msg("PyTorch's C++ interface changes with every release, and with the C++ ABI that it was built "
                       "with. An extension compiled for another cannot be loaded."),
        .signs = msg("\"undefined symbol: _ZN3c10...\" on import, or \"xFormers can't load C++/CUDA extensions\"."),
        .cure = msg("Install the extension's build for your exact PyTorch, or compile it again."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
