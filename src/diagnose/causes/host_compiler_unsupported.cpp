#include "base/path.h"
#include "base/text.h"
#include "diagnose/building.h"
#include "diagnose/context.h"
#include "diagnose/toolkit_advice.h"

namespace cuwhy::diagnose::causes::host_compiler_unsupported {
namespace {

/// PyTorch passes $CC to nvcc; other builds take the flag.
std::vector<Command> use_compiler(const std::string& compiler) {
    const auto folder = contains(compiler, "/") ? path::parent(compiler) + "/" : "";
    return {{Command::Kind::set, {"CC", folder + replace_all(path::filename(compiler), "g++", "gcc")}},
            {Command::Kind::set, {"CXX", compiler}},
            {Command::Kind::set, {"NVCC_APPEND_FLAGS", "-ccbin " + compiler}}};
}

Fix older_compiler(const BuildTools& tools, int newest_gcc) {
    for (const auto& other : tools.other_compilers) {
        if (other.version.value_or()[0] <= newest_gcc)
            return {.summary = msg("compile with {compiler}, which is here already",
                                   {{"compiler", path::filename(other.path)}}),
                    .commands = use_compiler(other.path)};
    }
    const auto name = "g++-" + std::to_string(newest_gcc);
    return {.summary = msg("install {compiler}, and have nvcc use it", {{"compiler", name}}),
            .commands = use_compiler(name),
            .remarks = {msg("It can stand beside the present one. Without an administrator, conda-forge has it as "
                            "gxx={major}, under the name g++.",
                            {{"major", newest_gcc}})}};
}

Fix get_msvc() {
    return {.summary =
                msg("install Visual Studio's C++ build tools, and build in its \"x64 Native Tools Command Prompt\"")};
}

Findings judge_msvc(const Toolkit& toolkit, const BuildTools& tools) {
    if (tools.compiler.is_absent())
        return {{.certainty = Certainty::likely,
                 .summary = msg("nvcc needs Visual Studio's C++ compiler, and does not find it"),
                 .evidence = {toolkit_evidence(toolkit)},
                 .fix = get_msvc()}};
    if (!toolkit.msvc || !tools.compiler || !tools.compiler->version) return {};
    const auto [first, last] = *toolkit.msvc;
    const auto is_accepted = [first, last](const HostCompiler& one) {
        const int number = 1900 + one.version.value_or()[1];
        return one.version && number >= first && number <= last;
    };
    if (is_accepted(*tools.compiler)) return {};

    const auto toolset = [](int number) { return "14." + std::to_string(std::max(number - 1900, 0)); };
    const auto other = std::ranges::find_if(tools.other_compilers, is_accepted);
    const std::vector<Argument> names{{"first", toolset(first)}, {"last", toolset(last)}};
    Fix fix{.summary = msg("add an MSVC toolset from {first} to {last} in the Visual Studio Installer", names),
            .remarks = {msg("Then run cuwhy check --build again: it gives the lines that select it.")}};
    if (other != tools.other_compilers.end()) {
        const auto script = path::join(other->path.substr(0, lower(other->path).rfind("\\tools\\msvc\\")),
                                       "Auxiliary/Build/vcvars64.bat");
        fix = {.summary = msg("compile with {compiler}, which is here already",
                              {{"compiler", "MSVC " + other->version->text()}}),
               // Else setuptools would choose the newest again.
               .commands = {{Command::Kind::set, {"DISTUTILS_USE_SDK", "1"}},
                            Command::of({"cmd", "/k", "call", script, "-vcvars_ver=" + other->version->text()})},
               .remarks = {msg("Build in the prompt that this opens.")}};
    }
    return {{.summary = msg("this CUDA Toolkit does not accept {compiler} {version}",
                            {{"compiler", "MSVC"}, {"version", tools.compiler->version->text()}}),
             .evidence = {toolkit_evidence(toolkit),
                          {{}, msg("accepts MSVC from {first} to {last}", names), "crt/host_config.h"},
                          {msg("Compiler"), verbatim(tools.compiler->path), ""}},
             .fix = fix}};
}

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    const Toolkit* toolkit = building_toolkit(situation);
    if (toolkit == nullptr || !facts.build_tools) return {};
    const auto& compiler = facts.build_tools->compiler;
    const auto* release = situation.catalog.cuda_release(*toolkit->version);
    const auto newest_gcc = toolkit->newest_gcc || release == nullptr ? toolkit->newest_gcc : release->newest_gcc;
    const auto newest_clang =
        toolkit->newest_clang || release == nullptr ? toolkit->newest_clang : release->newest_clang;
    const bool is_allowed =
        std::ranges::any_of(std::array{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}, [&](const char* name) {
            return facts.variable(name) != nullptr && contains(*facts.variable(name), "allow-unsupported-compiler");
        });
    if (path::is_windows(toolkit->path))
        return is_allowed && compiler ? Findings{} : judge_msvc(*toolkit, *facts.build_tools);
    if (compiler.is_absent()) {
        return {
            {.summary = msg("nvcc needs a C++ compiler, and there is none"),
             .evidence = {toolkit_evidence(*toolkit)},
             .fix = Fix{
                 .summary = msg(
                     "install g++ from your distribution, or gxx from conda-forge, which needs no administrator")}}};
    }
    if (!compiler || !compiler->version) return {};
    const auto newest = compiler->is_clang ? newest_clang : newest_gcc;
    if (is_allowed || !newest || (*compiler->version)[0] <= *newest) return {};
    const std::vector<Argument> names{{"compiler", compiler->is_clang ? "clang" : "gcc"},
                                      {"version", compiler->version->text()},
                                      {"newest", *newest}};
    return {{.summary = msg("this CUDA Toolkit does not accept {compiler} {version}", names),
             .evidence = {toolkit_evidence(*toolkit),
                          {{},
                           msg("accepts {compiler} up to {newest}", names),
                           toolkit->newest_gcc ? "crt/host_config.h" : "cuda-releases.tsv"},
                          {msg("Compiler"), verbatim(compiler->path), ""}},
             .fix = older_compiler(*facts.build_tools, newest_gcc.value_or(*newest))}};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    if (symptom.value("printed_by") == "pytorch") finding.odds = 75;
    const auto compiler = lower(symptom.value("compiler"));
    if (compiler == "cl.exe") {
        finding.odds = 70;
        finding.summary = msg("nvcc needs Visual Studio's C++ compiler, and does not find it");
        finding.fix = get_msvc();
        return;
    }
    if (contains(compiler, "microsoft") || situation.facts.system.os.is(Os::windows)) {
        finding.summary = msg("this CUDA Toolkit does not accept this Visual Studio");
        finding.fix = Fix{.summary = msg("install a newer CUDA Toolkit"),
                          .remarks = {msg("Visual Studio 2022 from 17.10 needs CUDA 12.4, and Visual Studio 2026 needs "
                                          "13.2. Or add an older MSVC toolset in the Visual Studio Installer.")}};
        return;
    }
    const auto most = symptom.value("most");
    const std::string program = compiler == "clang" ? "clang++" : "g++";
    finding.summary = msg("this CUDA Toolkit does not accept so new a {compiler}", {{"compiler", program}});
    finding.fix = Fix{.summary = msg("give nvcc an older {compiler} with -ccbin, or use a newer CUDA Toolkit",
                                     {{"compiler", program}})};
    if (most.empty()) return;
    const auto older = program + "-" + most;
    finding.fix =
        Fix{.summary = msg("install {compiler}, and have nvcc use it", {{"compiler", older}}),
            .commands = {{Command::Kind::set, {"NVCC_PREPEND_FLAGS", "-ccbin " + older}},
                         {Command::Kind::set, {"CUDAHOSTCXX", older}}},
            .remarks = {msg("It can stand beside the present one. Delete the build folder before you try again. Before "
                            "CUDA 11.5, put -ccbin into the flags yourself. A newer toolkit cures it too.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "host-compiler-unsupported",
        .stage = Stage::compiling,
        .shown_by = {{"compiler-refused", 96}},
        .title = msg("nvcc refuses the C++ compiler"),
        .meaning = msg(
            "nvcc hands ordinary C++ to g++, clang or MSVC, and accepts only the releases that existed in its time."),
        .signs = msg("\"unsupported GNU version! gcc versions later than 12 are not supported\"."),
        .cure = msg("Give nvcc an older compiler with -ccbin, or use a newer toolkit. -allow-unsupported-compiler can "
                    "give a program that computes wrongly."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::host_compiler_unsupported
