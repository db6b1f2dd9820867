#include <array>

#include "base/text.h"
#include "diagnose/detector.h"

/// The codes in what a program printed, and what a text says against itself or the machine.
namespace cuwhy::diagnose {
namespace {

/// For a name that the catalog has no text for: CUDNN_STATUS_BAD_PARAM says "bad param".
std::string spelled_out(std::string_view name) {
    for (const std::string_view marker : {"_STATUS_", "_ERROR_", "CUFFT_", "cudaError", "nccl"}) {
        if (contains(name, marker)) name = after(name, marker);
    }
    std::string text;
    for (size_t at = 0; at < name.size(); ++at) {
        if (at > 0 && name[at] <= 'Z' && name[at - 1] >= 'a') text += ' ';
        text += name[at] == '_' ? ' ' : name[at];
    }
    return lower(text);
}

Leads error_codes(const Situation& situation) {
    constexpr size_t kMostShown = 3;
    Leads leads;
    for (const auto& symptom : situation.symptoms) {
        if ((symptom.id != "error-code" && !symptom.values.contains("meaning")) || leads.size() == kMostShown) continue;
        const auto name = symptom.value("name");
        const auto meaning = symptom.value("meaning");
        leads.push_back({.values = {{"name", name}, {"meaning", meaning.empty() ? spelled_out(name) : meaning}},
                         .symptom = &symptom});
    }
    return leads;
}

/// The lines inside one line of JSON share its number, so their words are compared too.
bool are_one_line(const Symptom& one, const Symptom& other) {
    const bool is_long = !one.surroundings.empty() || !other.surroundings.empty();
    return one.line == other.line && (is_long || contains(one.text, other.text) || contains(other.text, one.text));
}

/// No other wording says more of its line.
bool is_alone(const Situation& situation, const Symptom& symptom) {
    return std::ranges::none_of(situation.symptoms, [&](const Symptom& other) {
        return are_one_line(other, symptom) && other.id != symptom.id &&
               (other.is_failure || other.id.starts_with("not-cuda") || other.id.starts_with("harmless"));
    });
}

bool names_the_gpu(const Symptom& error) {
    // A log's line may name its subject before the word "error".
    const auto said = lower(error.id == "exception" ? after(error.text, error.value("mark")) : error.text);
    if (contains(said + " ", ".cu ") || contains(said, ".cu:")) return true;
    // The quotes and the slashes stay, so that a name or a path is not taken for the word.
    return std::ranges::any_of(words(said, " .,:;!?()[]"), [](std::string_view word) {
        const bool is_a_call = word.starts_with("cuda") && word.find_first_of("/\\-'\"") == std::string_view::npos;
        return is_a_call || includes(std::array{"cudnn", "cublas", "gpu", "gpus", "nvidia", "nvml", "vram"}, word);
    });
}

/// What the other errors of a text add to a symptom that says little.
Values errors_around(const Situation& situation, const Symptom& symptom) {
    const auto is_ordinary = [](const Symptom& other) { return other.id.starts_with("not-cuda"); };
    const auto is_known = [](const Symptom& other) { return other.is_failure && !other.id.starts_with("harmless"); };
    const auto is_of_another_kind = [&](const Symptom& other) {
        const bool is_an_origin = other.id == "exception" && !other.values.contains("echo");
        return is_ordinary(other) || (is_an_origin && is_alone(situation, other) && !names_the_gpu(other));
    };
    return {{"has_known_failure", std::ranges::any_of(situation.symptoms, is_known)},
            {"has_other_error", std::ranges::any_of(situation.symptoms, is_of_another_kind)},
            {"has_ordinary_error", std::ranges::any_of(situation.symptoms, is_ordinary)},
            {"is_a_warning", contains(lower(symptom.text + symptom.surroundings), "warning")},
            {"is_alone", is_alone(situation, symptom)},
            {"names_the_gpu", names_the_gpu(symptom)}};
}

Leads differing_cuda_versions(const Situation& situation) {
    const Facts& facts = situation.facts;
    if (!facts.hearsay || facts.toolkits.empty() || facts.toolkits.front().version.value() == facts.driver.cuda.value())
        return {};
    return {Lead{{{"driver", facts.driver.cuda.value()}, {"toolkit", facts.toolkits.front().version.value()}}}};
}

Leads conflicts(const Situation& situation) {
    Leads leads;
    for (const auto& [text, machine] : situation.facts.conflicts)
        leads.push_back({{{"text", text}, {"machine", machine}}});
    return leads;
}

}  // namespace

std::vector<Detector> message_detectors() {
    return {
        {"error-codes", "name meaning", error_codes},
        {"errors-around", "has_known_failure has_other_error has_ordinary_error is_a_warning is_alone names_the_gpu",
         nullptr, errors_around},
        {"differing-cuda-versions", "driver toolkit", differing_cuda_versions},
        {"conflicts", "text machine", conflicts}};
}

}  // namespace cuwhy::diagnose
