#include "diagnose/interpreter.h"

#include <array>

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::diagnose {

bool is_python(const resolve::Situation& situation) {
    const Facts& facts = situation.facts;
    if (!facts.hearsay) return facts.python && !situation.views(Framework::program);
    const auto shows_it = [](const Symptom& symptom) {
        return symptom.id == "python-program" || symptom.id == "environment" || symptom.frame;
    };
    if (std::ranges::any_of(situation.symptoms, shows_it)) return true;
    const auto is_an_exception = [](const Symptom& symptom) {
        return std::ranges::any_of(words(symptom.text, " :"), [](std::string_view word) {
            return includes(std::array{"ImportError", "RuntimeError", "OSError", "FileNotFoundError"}, word);
        });
    };
    // These have libraries for other languages too, or are no Python packages at all.
    const auto is_only_pythons = [](const Package& package) {
        return !includes(std::array{"ollama", "llama.cpp", "onnxruntime"}, package.name);
    };
    return situation.saw("native-program") == nullptr &&
           (facts.python || std::ranges::any_of(situation.symptoms, is_an_exception) ||
            std::ranges::any_of(facts.packages.value_or(), is_only_pythons));
}

bool is_not_python(const resolve::Situation& situation) {
    const auto shows_it = [](const Symptom& symptom) {
        constexpr std::array kNative{"ollama",    "llama.cpp", "whisper.cpp", "koboldcpp",
                                     "lm-studio", "darknet",   "jellyfin",    "ffmpeg"};
        return symptom.id == "native-program" || includes(kNative, symptom.value("printed_by"));
    };
    return !is_python(situation) &&
           (situation.views(Framework::program) || std::ranges::any_of(situation.symptoms, shows_it));
}

std::string interpreter_in(const resolve::Situation& situation) {
    const auto& executable = situation.facts.python.value_or().executable;
    if (!executable.empty()) return executable;
    const Symptom* portable = situation.saw("portable-python");
    if (portable == nullptr) return "python";
    const auto folder = portable->value("portable_folder");
    return (folder.empty() ? "." : folder) + "\\python_embeded\\python.exe";
}

std::string conda_prefix_in(const resolve::Situation& situation) {
    const Python& python = situation.facts.python.value_or();
    if (!situation.facts.hearsay || python.kind == Python::Kind::conda)
        return python.kind == Python::Kind::conda ? python.prefix : "";
    const auto name = lower(replace_all(python.executable, "\\", "/"));
    const auto has = [&](const char* word) { return contains(name, word); };
    if (std::ranges::none_of(std::array{"conda", "miniforge", "mambaforge", "micromamba"}, has) ||
        contains(name, "venv/"))
        return "";
    const auto folder = path::parent(python.executable);
    return path::is_windows(folder) ? folder : path::parent(folder);
}

bool is_in_conda(const resolve::Situation& situation) {
    return !conda_prefix_in(situation).empty() || situation.saw("uses-conda") != nullptr ||
           situation.saw("torch-from-conda") != nullptr;
}

}  // namespace cuwhy::diagnose
