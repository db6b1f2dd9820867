#include "diagnose/detector.h"

/// What the logs and the dumps of a job show together. engine/job.cpp works it out, and leaves it as a symptom.
namespace cuwhy::diagnose {
namespace {

Leads job_verdict(const Situation& situation) {
    const Symptom* verdict = situation.saw("job-verdict");
    if (verdict == nullptr) return {};
    Lead lead{.symptom = verdict};
    for (const auto& [name, value] : verdict->values) lead.values.emplace(name, value);
    return {lead};
}

}  // namespace

std::vector<Detector> job_detectors() {
    return {{"job", "verdict culprit culprits usual_call odd_call is_proven is_plain", job_verdict}};
}

}  // namespace cuwhy::diagnose
