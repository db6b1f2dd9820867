#include "act/trials.h"

#include "act/probe.h"
#include "base/text.h"
#include "resolve/devices.h"

namespace cuwhy::act {
namespace {

/// An import from a network disk, or a first translation of PTX, takes far longer than any call of the driver.
constexpr int kFrameworkTimeouts = 15;

/// For a failure that no rule knows.
Finding unexplained(const Package& framework, const FrameworkRun& run) {
    const std::vector<Argument> names{{"framework", product_name(framework.name)}, {"step", run.trials.back().step}};
    const auto lines = words(run.output, "\n");
    return {
        .cause = "kernel-failed",
        .framework = framework.name,
        .summary = run.timed_out ? msg("{framework} did not finish the step \"{step}\" in time", names)
                                 : msg("{framework} failed at the step \"{step}\"", names),
        .evidence = {{msg("Seen"), lines.empty() ? msg("it printed nothing") : verbatim(lines.back()), ""}},
        .explanation = {msg("cuwhy's own kernel ran, so the GPU and the driver work. It does not know this failure.")},
        .fix = Fix{.summary = msg("try the framework in a new environment, with nothing else installed")}};
}

/// Adds the trials, and the symptoms of those that fail.
std::vector<Finding> try_frameworks(Facts& facts, ProbeAnswer& answer, Clock::duration timeout,
                                    const catalog::Catalog& catalog) {
    std::vector<Finding> failures;
    for (const auto& framework : facts.packages.value_or()) {
        if (!framework.is_framework() || !framework.backend.is(Backend::cuda)) continue;
        for (const auto& gpu : resolve::visible_gpus(facts)) {
            if (gpu.probe.outcome != DriverCall::Outcome::answered) continue;
            const auto run = probe_framework(facts.python->executable, framework, gpu, timeout);
            append(answer.trials, run.trials);
            if (run.passed) continue;
            append(facts.symptoms, text::facts_in(run.output, catalog).symptoms);
            failures.push_back(unexplained(framework, run));
        }
    }
    return failures;
}

}  // namespace

Report try_gpus(Facts facts, bool asked_frameworks, Clock::duration timeout, const engine::Terms& terms) {
    if (facts.gpus) probe_gpus(*facts.gpus, timeout);
    ProbeAnswer answer{.asked_frameworks = asked_frameworks};
    for (const auto& gpu : resolve::visible_gpus(facts)) {
        if (gpu.ordinal)
            answer.trials.push_back({gpu.name, "", "kernel", gpu.probe.outcome == DriverCall::Outcome::answered});
    }
    const auto failures = try_frameworks(facts, answer, timeout * kFrameworkTimeouts, terms.catalog());
    return engine::judge_trials(std::move(facts), std::move(answer), failures, terms);
}

}  // namespace cuwhy::act
