#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/toolkit_advice.h"

namespace cuwhy::diagnose::causes {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    if (symptom.value("printed_by") == "pytorch") finding.odds = 75;
    const auto compiler = lower(symptom.value("compiler"));
    if (compiler == "cl.exe") {
        finding.odds = 70;
        finding.summary = msg("nvcc needs Visual Studio's C++ compiler, and does not find it");
        finding.fix =
            Fix{.summary = msg(
                    "install Visual Studio's C++ build tools, and build in its \"x64 Native Tools Command Prompt\"")};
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

Cause host_compiler_unsupported() {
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
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
