#pragma once

#include "model/finding.h"
#include "resolve/situation.h"

namespace cuwhy::diagnose {

using resolve::JudgedGpu;
using resolve::Situation;
using Findings = std::vector<Finding>;

/// From the bottom of the stack up, which is the order from root cause to consequence.
enum class Stage : uint8_t { platform, hardware, driver, devices, code, driver_fit, packages, program, remarks };

/// One thing that can be wrong: its rule and its manual page. Each file in causes/ defines one, in a function
/// named as the file is, and the build lists them.
struct Cause {
    std::string_view id;
    Stage stage = Stage::remarks;
    /// Causes that come first: beside one of those, this one is only evidence.
    std::vector<std::string_view> explained_by;

    Message title;
    Message meaning;
    Message signs;
    Message cure;

    /// A pure function. A finding that it leaves without a fix gets one from the search in remedy/.
    /// None for a cause that only a command other than `check` can meet.
    Findings (*detect)(const Situation&) = nullptr;
};

/// Sorted by stage.
const std::vector<Cause>& all_causes();
const Cause* find_cause(std::string_view id);

/// Every rule's findings: errors, then warnings, then notes, and root causes first.
Findings diagnose(const Situation& situation);

void sort_findings(Findings& findings);

}  // namespace cuwhy::diagnose
