#pragma once

#include "diagnose/cause.h"

/// How symptoms become findings, and how candidates for one symptom are weighed against each other.
namespace cuwhy::diagnose {

/// Proven from 95, likely from 60, and possible below.
Certainty certainty_of(int odds);

/// Adds what the cause's symptoms show to what its rule has found in the facts.
void weigh_symptoms(const Cause& cause, const Situation& situation, Findings& findings);

/// Removes the candidates for a symptom that something surer explains, and what a text hints at without a symptom
/// while another finding has one.
void drop_outweighed(Findings& findings, const Situation& situation);

Evidence symptom_evidence(const Symptom& symptom);

}  // namespace cuwhy::diagnose
