#pragma once

#include "diagnose/diagnose.h"

/// How symptoms become findings, and how the candidates for one symptom are weighed against each other.
namespace cuwhy::diagnose {

/// A finding that rests on this symptom, before any case has spoken.
Finding draft_from(const Symptom& symptom);

/// Adds what the cause's symptoms show to what its detectors have found.
void weigh_symptoms(const catalog::Cause& cause, const Situation& situation, Findings& findings);

/// Removes the candidates for a symptom that something surer explains, and what a text hints at without a symptom
/// while another finding has one.
void drop_outweighed(Findings& findings, const Situation& situation);

}  // namespace cuwhy::diagnose
