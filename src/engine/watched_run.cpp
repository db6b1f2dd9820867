#include "engine/watched_run.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::engine {

void WatchedRun::take_output(std::string_view bytes) {
    constexpr size_t kOutputKept = 1U << 20U;
    auto& end = end_of_output_.append(bytes);
    if (end.size() > 2 * kOutputKept) end.erase(0, end.size() - kOutputKept);
}

bool WatchedRun::runs_elsewhere() const {
    constexpr std::array kLaunchers{"srun",   "sbatch", "salloc",  "qsub",    "bsub",      "ssh",         "pdsh",
                                    "docker", "podman", "nerdctl", "kubectl", "apptainer", "singularity", "enroot"};
    return includes(kLaunchers, path::filename(command_.front()));
}

Facts WatchedRun::printed() {
    const auto has_failure = [](const Facts& facts) {
        return std::ranges::any_of(facts.symptoms, &Symptom::is_failure);
    };
    // It tells which index was asked, and for which packages; unless it quotes an error, as a search for one does.
    auto line = "\n" + join(command_, " ") + "\n";
    if (has_failure(text::facts_in(line, terms_->catalog()))) line.clear();
    errors_.feed(line);
    Facts facts = errors_.finish().front();
    if (has_failure(facts) || end_of_output_.empty()) return facts;
    return text::facts_in(end_of_output_ + line, terms_->catalog());
}

Report WatchedRun::report_on(Facts facts) const {
    facts.command = command_;
    auto report = explain_facts(std::move(facts), *terms_);
    // A failure that has nothing to do with CUDA is not to be blamed on what the machine happens to lack.
    const auto is_shown = [](const Finding& finding) { return !finding.symptom.empty(); };
    if (std::ranges::none_of(report.findings, is_shown)) report.findings.clear();
    std::erase_if(report.findings,
                  [&](const Finding& finding) { return finding.severity == Severity::note && !is_shown(finding); });

    return report;
}

Report WatchedRun::explain(const std::optional<Facts>& machine) {
    Facts output = printed();
    if (!machine) return report_on(std::move(output));
    // The machine knows itself better than any message does. The output adds the symptoms, and what was asked for.
    const Facts here = merge(terms_->supposed(), *machine);
    const bool was_an_install =
        output.saw("no-such-version") != nullptr || output.saw("no-wheel-for-python") != nullptr;
    const Facts named{.packages = output.packages};
    Facts facts = merge(was_an_install ? named : Facts{.packages = without_what_is_known(named, here).packages}, here);
    facts.symptoms = std::move(output.symptoms);
    return report_on(std::move(facts));
}

Report WatchedRun::explain_on_cpu() {
    Facts facts;
    facts.symptoms = printed().symptoms;
    facts.ran_on_cpu = true;
    std::erase_if(facts.symptoms, [](const Symptom& symptom) {
        return symptom.id != "cpu-range-error" && !symptom.id.starts_with("not-cuda");
    });
    return report_on(std::move(facts));
}

}  // namespace cuwhy::engine
