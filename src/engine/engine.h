#pragma once

#include "engine/terms.h"
#include "fleet/fleet.h"
#include "model/report.h"
#include "model/snapshot.h"
#include "project/project.h"
#include "remedy/request.h"
#include "text/reader.h"

/// Questions as functions from values to a report. They use no file, variable, process or thread.
namespace cuwhy::engine {

/// Diagnoses these facts as they stand, adds the fixes, and drops what is ignored. Its answer is a CheckAnswer.
Report judge(Facts facts, const Terms& terms);
/// The same, with the suppositions in the place of what was found.
Report check(const Facts& machine, const Terms& terms);

/// `machine` has no Python. The findings are its own, once, and the errors and warnings of each Python.
Report check_pythons(const Facts& machine, const std::vector<NamedFacts>& pythons, const Terms& terms);

/// Those of these Pythons that have an error of their own. `check` gives a note for each in `Facts::broken_pythons`.
std::vector<BrokenPython> broken_among(const std::vector<NamedFacts>& others, const Facts& machine, const Terms& terms);

Report check_process(ProcessFacts found, const Terms& terms);

/// Where a text was printed, as far as that is known.
struct Origin {
    std::optional<Facts> machine;
    bool is_notebook = false;
};
/// The text may be in any encoding. Throws InputError for a picture or another binary file.
Report explain(std::string_view text, const Terms& terms, const Origin& origin = {});
/// For a text that a TextReader has taken piece by piece. It is about the first state that failed.
Report explain(const std::vector<Facts>& states, const Terms& terms, const Origin& origin = {});
/// The state of a text that a report is about.
const Facts& first_failed(const std::vector<Facts>& states, const Terms& terms);

/// Adds what the text alone shows, where the findings that were made with a machine's facts do not account for it.
void keep_what_text_shows(const Facts& text, const Terms& terms, std::vector<Finding>& findings);

/// As `judge`, with an ExplainAnswer.
Report explain_facts(Facts facts, const Terms& terms);

/// From words such as `torch==2.4.1`. Throws InputError when there is none, or one is malformed.
remedy::Order requests_in(const std::vector<std::string>& words, const Terms& terms);
/// With no machine, the suppositions are all that is known.
Report pick(const remedy::Order& order, const Terms& terms, const Facts& machine = {});
/// The one build that serves every node; else a finding on the nodes that rule it out.
Report pick_for_fleet(const remedy::Order& order, const Terms& terms, Fleet fleet);
/// Equal for nodes that ask the same of a build.
std::string demands_of(const Facts& node);

/// Of what `project::read_project` has read, from a disk or from memory.
Report lint(const ProjectFiles& files, const Terms& terms, const Facts& machine = {});

Report diff(Snapshot one, Snapshot other, const Terms& terms);

/// Equal for nodes that are alike, have the same findings, and take the same fix.
std::string group_key(const Facts& facts, const Terms& terms);
Report judge_fleet(Fleet fleet, const Terms& terms);
inline Evidence nodes_evidence(const std::string& range) { return {msg("Nodes"), verbatim(range), ""}; }
/// One warning for each reason.
std::vector<Finding> findings_on(const std::vector<SilentNodes>& silent);

/// `failures` has a finding for each framework that failed a trial, for the case that no rule knows why.
Report judge_trials(Facts facts, ProbeAnswer answer, const std::vector<Finding>& failures, const Terms& terms);

/// For the GPUs that are supposed.
Report judge_scan(ScanAnswer answer, const Terms& terms);

/// The toolkits of a machine; or how to select that of one release, or to get it.
Report toolkits(Facts machine, const std::optional<Version>& cuda, const Terms& terms);

/// The pages of these causes, or the list of all. Throws InputError, with suggestions, for an id that no cause has.
Report manual(const std::vector<std::string>& asked, const Terms& terms);

}  // namespace cuwhy::engine
