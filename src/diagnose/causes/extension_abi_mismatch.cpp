#include "base/path.h"
#include "base/text.h"
#include "diagnose/commands.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes::extension_abi_mismatch {
namespace {

std::optional<Fix> xformers_for(const Situation& situation) {
    const auto* row = situation.torch_row;
    const auto xformers = row == nullptr ? std::nullopt : row->goes_with("xformers");
    if (!xformers || row->version < Version{2, 1}) return std::nullopt;
    // PyPI's xformers goes with PyPI's PyTorch.
    const bool needs_index = !row->on_pypi || situation.facts.system.os.is(Os::windows) || situation.facts.hearsay;
    const auto command = pip(situation, {"install", "--no-deps", "--force-reinstall", "xformers==" + xformers->text()},
                             needs_index ? "https://download.pytorch.org/whl/" + row->variant : "");
    return Fix{
        .summary = msg("install xformers {version}, which was made for this PyTorch", {{"version", xformers->text()}}),
        .commands = {command}};
}

Fix replace(const Situation& situation, const std::string& name) {
    if (const auto fix = name == "xformers" ? xformers_for(situation) : std::nullopt) return *fix;
    Fix fix{
        .summary = msg("install the build of {package} for your release, or compile it again here",
                       {{"package", name.empty() ? msg("a compiled extension") : verbatim(name)}}),
        .remarks = {msg("To compile, give pip --no-build-isolation --no-cache-dir --force-reinstall --no-deps, and "
                        "delete any old build folder. Install the framework first, and do not change it afterwards.")}};
    if (name != "flash-attn") return fix;
    fix.commands = {{Command::Kind::set, {"FLASH_ATTENTION_FORCE_BUILD", "TRUE"}},
                    pip(situation, {"install", "--no-build-isolation", "--no-cache-dir", "--force-reinstall",
                                    "--no-deps", "flash-attn"})};
    fix.remarks = {
        msg("That needs nvcc, and takes long. A ready wheel from its GitHub releases must match in every field: "
            "CUDA, torch, cxx11abi and Python.")};
    return fix;
}

Findings detect(const Situation& situation) {
    Findings findings;
    if (situation.torch == nullptr) return findings;
    for (const auto& package : *situation.facts.packages) {
        if (package.unresolved.empty()) continue;
        const UnresolvedFile& file = package.unresolved.front();
        // Some packages carry a file for each of several releases, and choose as they start.
        const bool is_main_file = std::ranges::any_of(
            package.unresolved, [](const UnresolvedFile& one) { return path::filename(one.path).starts_with("_C."); });
        if (!is_main_file && package.unresolved.size() < package.libraries.size()) continue;
        findings.push_back(
            {.subject = package.name,
             .summary =
                 msg("{package} was compiled for another PyTorch than the one here", {{"package", package.name}}),
             .evidence = {package_evidence(*situation.torch),
                          package_evidence(package),
                          {{},
                           msg("needs {symbol}, which this PyTorch does not have", {{"symbol", file.symbols.front()}}),
                           within(package, file.path)}},
             .explanation = {msg(
                 "Loading it fails with \"undefined symbol\". The driver and the toolkit play no part.")},
             .stands_alone = true});
        if (!is_torch_companion(package.name)) findings.back().fix = replace(situation, package.name);
    }
    return findings;
}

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
    finding.fix = replace(situation, name);
}

}  // namespace

Cause cause() {
    return {
        .id = "extension-abi-mismatch",
        .stage = Stage::packages,
        .explained_by = {"library-shadowed", "cpu-only-build", "package-cuda-mismatch"},
        .shown_by = {{"abi-mismatch", 86}, {"needs-cuda-torch", 35}, {"symbol-missing", 62}},
        .lies_at = Span{Layer::framework, Layer::extensions},
        .title = msg("an extension was built for another framework release"),
        .meaning = msg("PyTorch's C++ interface changes with every release, and with the C++ ABI that it was built "
                       "with. An extension compiled for another cannot be loaded."),
        .signs = msg("\"undefined symbol: _ZN3c10...\" on import, or \"xFormers can't load C++/CUDA extensions\"."),
        .cure = msg("Install the extension's build for your exact PyTorch, or compile it again."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::extension_abi_mismatch
