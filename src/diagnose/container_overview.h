#pragma once

#include "model/answers.h"

namespace cuwhy::diagnose {

/// What `check --containers` shows in the place of a Python and its frameworks. `answer` has the GPUs and the driver.
void describe_container_host(const Facts& facts, const ContainerHost& host, CheckAnswer& answer);

/// Nothing where it is not installed.
std::vector<Evidence> container_toolkit_evidence(const ContainerToolkit& toolkit);
Evidence engine_evidence(const ContainerEngine& engine);

}  // namespace cuwhy::diagnose
