#include "base/text.h"
#include "diagnose/detector.h"
#include "diagnose/evidence.h"

/// Jobs of several processes.
namespace cuwhy::diagnose {
namespace {

/// Every rank gives these the same number of elements. Sends, and exchanges of all with all, differ by design.
bool is_same_on_every_rank(const Symptom& wait) {
    constexpr std::array kOperations{"ALLREDUCE", "BROADCAST", "ALLGATHER", "_ALLGATHER_BASE", "_REDUCE_SCATTER_BASE"};
    return wait.id == "collective-timed-out" && !wait.value("sequence").empty() &&
           includes(kOperations, wait.value("operation"));
}

std::string collective_of(const Symptom& wait) {
    const auto elements = wait.value("elements");
    return wait.value("operation") + (elements.empty() ? "" : "(" + elements + ")");
}

/// Another rank's wait at the same step, for something else.
const Symptom* differing_wait(const Situation& situation, const Symptom& wait) {
    if (!is_same_on_every_rank(wait)) return nullptr;
    const auto found = std::ranges::find_if(situation.symptoms, [&](const Symptom& other) {
        return is_same_on_every_rank(other) && other.value("sequence") == wait.value("sequence") &&
               collective_of(other) != collective_of(wait);
    });
    return found == situation.symptoms.end() ? nullptr : &*found;
}

/// A power of two, since a model has other sizes to be divided than the one that the message names.
Value fitting_parts(const Symptom& symptom) {
    const auto whole = to_int(symptom.value("whole"));
    const auto parts = to_int(symptom.value("parts"));
    if (!whole || !parts) return {};
    int fitting = 1;
    while (fitting <= (*parts - 1) / 2 && *whole % (fitting * 2) == 0) fitting *= 2;
    return fitting;
}

/// A mistake in the program, after which the other ranks wait in vain. A lost connection raises none of these.
Value earlier_exception(const Situation& situation, const Symptom& symptom) {
    constexpr std::array kMistakes{"AssertionError", "AttributeError", "FileNotFoundError",
                                   "IndexError",     "KeyError",       "NameError",
                                   "TypeError",      "ValueError",     "ZeroDivisionError"};
    const auto found = std::ranges::find_if(situation.symptoms, [&](const Symptom& other) {
        return other.id == "exception" && other.line < symptom.line && includes(kMistakes, other.value("mark"));
    });
    return found == situation.symptoms.end() ? Value() : Value(std::vector{symptom_evidence(*found)});
}

Values about_ranks(const Situation& situation, const Symptom& symptom) {
    const Symptom* timeout = situation.saw("collective-timed-out");
    const auto& driver = situation.driver_version;
    Values values{{"failed_rank", std::string(after(symptom.source, ", rank "))},
                  {"follows_timeout", timeout != nullptr && timeout->line < symptom.line},
                  {"earlier_exception", earlier_exception(situation, symptom)},
                  {"fitting_parts", fitting_parts(symptom)},
                  {"script", symptom.script.empty() ? "your_script.py" : symptom.script},
                  {"driver_branch", driver ? Value(driver->up_to(1)) : Value()}};
    if (const Symptom* other = differing_wait(situation, symptom)) {
        values["one_call"] = collective_of(symptom);
        values["other_call"] = collective_of(*other);
    }
    return values;
}

}  // namespace

std::vector<Detector> rank_detectors() {
    return {{"ranks",
             "failed_rank follows_timeout earlier_exception fitting_parts script driver_branch one_call other_call",
             nullptr, about_ranks}};
}

}  // namespace cuwhy::diagnose
