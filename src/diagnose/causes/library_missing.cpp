#include "base/path.h"
#include "base/text.h"
#include "catalog/library_names.h"
#include "diagnose/build_findings.h"
#include "diagnose/commands.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "diagnose/library_path.h"

namespace cuwhy::diagnose::causes::library_missing {
namespace {

Fix from_a_toolkit(const Situation& situation, const std::optional<Version>& cuda, bool needs_cudnn) {
    const std::vector<Argument> names{{"cuda", cuda ? verbatim(cuda->text()) : verbatim("X.Y")}};
    Fix fix{
        .summary =
            cuda ? msg("install the CUDA {cuda} Toolkit, and put its libraries on the path", names)
                 : msg("install the CUDA release that the program was built for, and put its libraries on the path")};
    if (situation.facts.system.os.is(Os::windows)) {
        fix.remarks = {
            msg("Its bin folder must be on PATH. Open a new window afterwards. Other releases can stay beside it.")};
    } else {
        const auto home = "/usr/local/cuda" + (cuda ? "-" + cuda->text() : "");
        fix.commands = {{Command::Kind::set, {"CUDA_HOME", home}},
                        {Command::Kind::prepend, {"LD_LIBRARY_PATH", home + "/lib64:" + home + "/extras/CUPTI/lib64"}}};
        fix.remarks = {
            msg("Those lines are enough if it is installed already. Other releases can stay beside it. Do not let its "
                "installer replace your driver.")};
    }
    if (needs_cudnn) fix.remarks.push_back(msg("cuDNN is a separate download. Its files go into the same folders."));
    return fix;
}

Fix link_the_driver(const Situation& situation) {
    if (situation.facts.system.os.is(Os::wsl))
        return {.summary = msg("put WSL's driver folder on the library path"),
                .commands = {{Command::Kind::prepend, {"LD_LIBRARY_PATH", "/usr/lib/wsl/lib"}}}};
    return {.summary = msg("make a link named libcuda.so beside the driver's libcuda.so.1"),
            .remarks = {msg("\"ldconfig -p\" shows where that is. Do not use the one in the toolkit's stubs folder.")}};
}

/// Frameworks that can bring their own libraries.
std::optional<Fix> by_the_framework(const Situation& situation, const Symptom& symptom,
                                    const std::optional<Version>& cuda) {
    const auto file = symptom.value("library");
    const Package* tensorflow = package_like(situation, "tensorflow");
    const bool windows = situation.facts.system.os.is(Os::windows);
    if (symptom.extension == "onnxruntime" || symptom.value("printed_by") == "onnxruntime") {
        return Fix{
            .summary = cuda ? msg("give ONNX Runtime the CUDA {cuda} and the cuDNN that it was built for",
                                  {{"cuda", cuda->first(1).text()}})
                            : msg("give ONNX Runtime the CUDA and the cuDNN that it was built for"),
            .remarks = {
                msg("In Python, from release 1.21: install \"onnxruntime-gpu[cuda,cudnn]\", and call "
                    "onnxruntime.preload_dlls() first. Otherwise install those, and put them on the library path."),
                msg("PyPI's build is for CUDA 11 up to 1.18, for CUDA 12 up to 1.26, and for CUDA 13 from 1.27.")}};
    }
    if (package_like(situation, "jax") != nullptr && (!cuda || *cuda >= Version{12})) {
        return Fix{.summary = msg("install JAX with its own CUDA libraries"),
                   .commands = {pip(situation, {"install", "--upgrade", "jax[cuda12]"})},
                   .remarks = {msg("Also try with LD_LIBRARY_PATH unset.")}};
    }
    const bool recent_tensorflow =
        tensorflow != nullptr &&
        (tensorflow->version ? *tensorflow->version >= Version{2, 14} : file.empty() || cuda >= Version{12});
    if (recent_tensorflow && !windows) {
        return Fix{
            .summary = msg("install TensorFlow with its own CUDA libraries"),
            .commands = {pip(
                situation,
                {"install", "tensorflow[and-cuda]" +
                                (tensorflow->version ? "==" + tensorflow->version->series().text() + ".*" : "")})},
            .remarks = {msg("2.16 and 2.21 do not find them all. Then add the folders site-packages/nvidia/*/lib "
                            "to LD_LIBRARY_PATH.")}};
    }
    if (symptom.value("printed_by") == "pytorch" && !windows && !file.empty()) {
        return Fix{.summary = msg("install PyTorch again, with the nvidia-* packages that it depends on"),
                   .remarks = {msg("\"cuwhy pick torch\" prints the command. Do not use --no-deps.")}};
    }
    return std::nullopt;
}

Fix fix_for(const Situation& situation, const Symptom& symptom, const catalog::CudaLibrary& library,
            const std::optional<Version>& cuda) {
    if (symptom.value("library") == "libcuda.so" || symptom.id == "no-driver-link") return link_the_driver(situation);
    if (const auto fix = by_the_framework(situation, symptom, cuda)) return *fix;
    const Package* tensorflow = package_like(situation, "tensorflow");
    const bool windows = situation.facts.system.os.is(Os::windows);
    const bool in_wheels = tensorflow == nullptr && situation.facts.python && !windows && !library.part.empty() &&
                           (cuda >= Version{11} || (library.part == "cudnn" && library.soname >= "8"));
    if (!in_wheels && library.part == "cudnn" && !cuda) {
        return {.summary = msg(
                    "install cuDNN {major}, for the CUDA that the program uses, and put its folder on the library path",
                    {{"major", library.soname.substr(0, 1)}}),
                .remarks = {msg("It is not a part of the toolkit, and another major release cannot stand in for it. "
                                "PyPI has it as nvidia-cudnn-cu12, and conda-forge as cudnn.")}};
    }
    if (!in_wheels) return from_a_toolkit(situation, cuda, tensorflow != nullptr || library.part == "cudnn");

    const int major = cuda.value_or(situation.build.cuda.value_or(Version{12}))[0];
    const auto part = library.part == "cudart"
                          ? "cuda-runtime"
                          : (library.part == "nvrtc" || library.part == "cupti" ? "cuda-" : "") + library.part;
    const auto wheel = "nvidia-" + part + (major < 13 || part == "cudnn" ? "-cu" + std::to_string(major) : "") +
                       (part == "cudnn" ? "==" + library.soname.substr(0, 1) + ".*" : "");
    Fix fix{.summary = msg(
                "install the build of that package for the CUDA that you have, or add the library that it asks for"),
            .remarks = {msg("The library is in the package {wheel}. After installing it, add its lib folder, under "
                            "site-packages/nvidia, to LD_LIBRARY_PATH.",
                            {{"wheel", wheel}})}};
    // Two cuDNNs overwrite each other, and PyTorch needs its own.
    if (part == "cudnn" && situation.torch != nullptr) {
        fix.remarks.push_back(
            msg("PyTorch has a cuDNN of its own there. If that is another major release, put this one in a separate "
                "folder, with pip's --target."));
    } else {
        fix.commands = {pip(situation, {"install", wheel})};
    }
    return fix;
}

/// Why the program may work all the same: it can get these libraries in a way that no file shows.
Message way_round(const Situation& situation, const std::vector<loader::Load>& missing) {
    const auto is_in_wheels = [](const loader::Repair& repair) {
        return repair.added.toolkit.empty() && !repair.added.folders.empty() && is_enough(repair);
    };
    if (situation.views(Framework::onnxruntime) && situation.framework->version.value_or() >= Version{1, 21} &&
        std::ranges::any_of(repairs_for(situation), is_in_wheels))
        return msg("ONNX Runtime finds its CUDA libraries only if the program first calls onnxruntime.preload_dlls()");
    const Package* torch = situation.facts.package("torch");
    if (torch == nullptr || situation.torch != nullptr) return {};
    const Situation with_torch(situation.facts, situation.catalog, torch);
    const auto is_loaded = [&](const loader::Load& load) {
        return std::ranges::any_of(with_torch.loads, [&](const loader::Load& other) {
            return lower(other.name) == lower(load.name) && other.was_found();
        });
    };
    if (!std::ranges::all_of(missing, is_loaded)) return {};
    return msg("{framework} finds its CUDA libraries only if the program imports torch first",
               {framework_name(situation)});
}

Findings detect(const Situation& situation) {
    auto missing = situation.failed_loads;
    std::erase_if(missing, std::mem_fn(&loader::Load::was_found));
    if (missing.empty()) return {};
    std::vector<std::string> files;
    for (const auto& load : missing) add_once(files, path::filename(load.name));
    const std::vector<Argument> names{framework_name(situation), {"files", join(files, ", ")}};
    if (std::ranges::all_of(missing, [](const loader::Load& load) { return load.need >= Need::part; }))
        return {{.severity = Severity::note,
                 .summary = msg("{framework} cannot find {files}, which only some operations need", names)}};
    if (auto way = way_round(situation, missing); !way.empty()) {
        return {{.severity = Severity::note,
                 .summary = std::move(way),
                 .explanation = {msg("Otherwise it quietly runs on the CPU.")}}};
    }
    auto finding = load_finding(situation, missing);
    finding.summary = msg("{framework} cannot find {files}", names);
    // It may be there only as another package's dependency.
    if (situation.torch == nullptr && !finding.stands_alone && is_beside_a_cuda_build(situation))
        finding.severity = Severity::warning;
    return {finding};
}

void interpret_error_126(const Situation& situation, Finding& finding) {
    // On the machine itself, the search has shown which DLL it is, or that none is missing.
    if (situation.plan != nullptr && situation.plan->judges_all) finding.odds = 0;
    finding.summary = msg("a DLL that PyTorch needs is missing, and the message does not name it");
    finding.explanation = {msg("Most often it is a part of Microsoft's Visual C++ runtime.")};
    finding.fix = install_visual_cpp_runtime();
    finding.settled_by = Command::of({"cuwhy"});
}

void interpret_named_files(const Situation& situation, const Symptom& symptom, Finding& finding) {
    std::vector<std::string> files;
    std::optional<Version> cuda;
    for (const auto& other : situation.symptoms) {
        const auto file = other.id == "missing-library" ? other.value("library") : "";
        // The driver's libraries, and TensorRT, which is optional, have rules of their own.
        const bool elsewhere = file == "libcuda.so.1" || file.starts_with("libnvidia-") ||
                               (contains(file, "nvinfer") && situation.saw("harmless-tensorrt") != nullptr);
        if (file.empty() || elsewhere) continue;
        add_once(files, file);
        if (const auto its = catalog::cuda_that_has(catalog::identify(file), situation.catalog); its && !cuda)
            cuda = its;
    }
    // cuDNN names itself first, when it is the driver's link that it cannot open.
    if (includes(files, "libcuda.so")) {
        files = {"libcuda.so"};
        cuda.reset();
    }
    if (symptom.id == "missing-library" && !includes(files, symptom.value("library"))) finding.odds = 0;
    if (symptom.id == "libraries-not-found" && !files.empty()) finding.odds = 0;
    // TensorFlow looks for its libraries at import, and says so on machines that have no GPU too.
    const bool only_the_first_look = files.size() == 1 && situation.saw("harmless-early-search") != nullptr &&
                                     !nvidia_is_mentioned(situation) && situation.saw("libraries-not-found") == nullptr;
    if (only_the_first_look) finding.odds = std::min(finding.odds, 45);
    if (kernels_ran(situation) ||
        (situation.saw("gpu-works") != nullptr && files.size() == 1 && contains(files.front(), "cupti")))
        finding.severity = Severity::warning;

    finding.summary = files.empty() ? msg("the CUDA libraries that this program needs were not found")
                                    : msg("the program cannot find {files}", {{"files", join(files, ", ")}});
    if (cuda)
        finding.explanation = {
            msg("That is a part of CUDA {cuda}. Another CUDA cannot stand in for it, whatever nvidia-smi says.",
                {{"cuda", (*cuda)[0] >= 11 ? cuda->first(1).text() : cuda->text()}})};
    finding.fix = fix_for(situation, symptom, catalog::identify(symptom.value("library")), cuda);
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    if (symptom.id == "dll-not-loaded") {
        interpret_error_126(situation, finding);
    } else {
        interpret_named_files(situation, symptom, finding);
    }
}

}  // namespace

Cause cause() {
    return {
        .id = "library-missing",
        .stage = Stage::libraries,
        .explained_by = {"driver-missing", "container-without-gpu", "no-gpu", "platform-unsupported",
                         "library-shadowed", "stub-driver-loaded"},
        .shown_by = {{"missing-library", 86},
                     {"libraries-not-found", 72},
                     {"no-driver-link", 70},
                     {"dll-not-loaded", 55},
                     {"bitsandbytes-cpu", 40},
                     {"gpu-not-seen", 12}},
        .is_per_framework = true,
        .title = msg("a CUDA library is not found"),
        .meaning = msg("The program needs a library of one certain CUDA release, and it is not installed, or not on "
                       "the library path. The number in its name says which."),
        .signs = msg("\"libcudart.so.11.0: cannot open shared object file\", \"cudart64_101.dll not found\", or a "
                     "quiet fall back to the CPU."),
        .cure = msg("Install the package that has it, or the build of the program for the CUDA that you have. Never "
                    "link another version to that name."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::library_missing
