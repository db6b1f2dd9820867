#pragma once

#include <algorithm>
#include <cstdint>

#include "model/finding.h"
#include "model/stack_picture.h"
#include "resolve/situation.h"

namespace cuwhy::diagnose {

using resolve::JudgedGpu;
using resolve::Situation;
using Findings = std::vector<Finding>;
/// The lower and the upper of two layers that do not fit, or one layer twice.
using Span = std::pair<Layer, Layer>;

/// From the bottom of the stack up, which is the order from root cause to consequence.
enum class Stage : uint8_t {
    platform,
    hardware,
    driver,
    devices,
    code,
    driver_fit,
    installing,
    packages,
    libraries,
    compiling,
    program,
    remarks
};

/// A symptom that a cause can produce, and the odds in a hundred that the cause is behind it when nothing else is
/// known. They are estimates, which rank the candidates and choose the word: see `certainty_of`.
struct Sign {
    std::string_view symptom;
    int odds = 0;
};

/// One thing that can be wrong: its rule and its manual page. Each file in causes/ defines one, in a namespace
/// named as the file is, and the build lists them.
struct Cause {
    std::string_view id;
    Stage stage = Stage::remarks;
    /// Causes that come first: beside one of those, this one is only evidence.
    std::vector<std::string_view> explained_by;
    std::vector<Sign> shown_by;
    /// What a text says of versions and GPUs is enough for it, without a symptom.
    bool needs_no_symptom = false;
    /// Its `detect` is asked once for each framework.
    bool is_per_framework = false;
    /// After it, CUDA answers every call of the process with the same error.
    bool spoils_the_process = false;
    /// Where the picture of the stack shows it, if not where the rest of its stage is.
    std::optional<Span> lies_at;

    Message title;
    Message meaning;
    Message signs;
    Message cure;

    // Both are pure functions, and either may be missing. A finding that they leave without a fix gets one from the
    // search in remedy/.

    /// What the facts show by themselves.
    Findings (*detect)(const Situation&) = nullptr;
    /// Puts one of its symptoms into words, and moves the odds by what else is known; zero withdraws the finding.
    /// The finding comes with the title as its summary and the symptom as its evidence.
    void (*interpret)(const Situation&, const Symptom&, Finding&) = nullptr;
};

/// Sorted by stage.
const std::vector<Cause>& all_causes();
const Cause* find_cause(std::string_view id);

/// Every rule's findings: errors, then warnings, then notes, and root causes first.
Findings diagnose(const Situation& situation);

void sort_findings(Findings& findings);

}  // namespace cuwhy::diagnose
