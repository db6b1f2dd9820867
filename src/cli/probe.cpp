#include "act/probe.h"

#include "base/text.h"
#include "cli/command.h"
#include "diagnose/evidence.h"
#include "remedy/search.h"
#include "resolve/devices.h"
#include "text/reader.h"

namespace cuwhy::cli {
namespace {

/// An import from a network disk, or a first translation of PTX, takes far longer than any call of the driver.
constexpr int kFrameworkTimeouts = 15;

/// For a failure that no rule knows.
Finding unexplained(const Package& framework, const act::FrameworkRun& run) {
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
std::vector<Finding> try_frameworks(const Session& session, Facts& facts, ProbeAnswer& answer) {
    std::vector<Finding> failures;
    const auto timeout = session.request().driver_timeout * kFrameworkTimeouts;
    for (const auto& framework : facts.packages.value_or()) {
        if (!framework.is_framework() || !framework.backend.is(Backend::cuda)) continue;
        for (const auto& gpu : resolve::visible_gpus(facts)) {
            if (gpu.probe.outcome != DriverCall::Outcome::answered) continue;
            const auto run = act::probe_framework(facts.python->executable, framework, gpu, timeout);
            append(answer.trials, run.trials);
            if (run.passed) continue;
            text::TextReader reader(session.catalog(), false);
            reader.feed(run.output);
            append(facts.symptoms, reader.finish().front().symptoms);
            failures.push_back(unexplained(framework, run));
        }
    }
    return failures;
}

/// A probe that ran nothing, or that failed, must not end as a success.
void insist_on_an_error(std::vector<Finding>& findings, const std::vector<Finding>& failures,
                        const ProbeAnswer& answer) {
    const bool all_passed = !answer.trials.empty() && std::ranges::all_of(answer.trials, &Trial::passed);
    if (all_passed || has_error(findings)) return;
    if (!findings.empty() && findings.front().severity == Severity::warning &&
        (failures.empty() || !findings.front().symptom.empty())) {
        findings.front().severity = Severity::error;
    } else {
        findings.insert(findings.begin(), failures.empty()
                                              ? Finding{.cause = "kernel-failed",
                                                        .summary = msg("the driver lists no GPU to run a kernel on")}
                                              : failures.front());
    }
}

int run_probe(const Session& session) {
    auto request = session.request();
    request.want_python = session.options().framework;
    Facts facts = gather::read_machine(session.host(), session.catalog(), request);
    if (facts.gpus) act::probe_gpus(*facts.gpus, request.driver_timeout);
    ProbeAnswer answer{.asked_frameworks = session.options().framework};
    for (const auto& gpu : resolve::visible_gpus(facts)) {
        if (gpu.ordinal)
            answer.trials.push_back({gpu.name, "", "kernel", gpu.probe.outcome == DriverCall::Outcome::answered});
    }
    const auto failures = try_frameworks(session, facts, answer);

    const resolve::Situation situation(facts, session.catalog());
    auto findings = diagnose::diagnose(situation);
    // What was seen to work outweighs a doubt from the files.
    std::erase_if(findings, [&](const Finding& finding) {
        const auto is_its_own = [&](const Trial& trial) { return trial.framework == finding.framework; };
        const bool worked = std::ranges::any_of(answer.trials, is_its_own) &&
                            std::ranges::find(failures, finding.framework, &Finding::framework) == failures.end();
        return !finding.framework.empty() && finding.subject == finding.framework &&
               finding.certainty != Certainty::proven && worked;
    });
    remedy::attach_fixes(findings, situation, session.preferences());
    insist_on_an_error(findings, failures, answer);
    return session.deliver({findings, facts, answer});
}

}  // namespace

CommandSpec probe_command() {
    return {.name = "probe",
            .purpose = msg("Does a kernel really run on each GPU?"),
            .examples = {"cuwhy probe", "cuwhy probe --framework"},
            .flags = {Flags::environment, Flags::installing, Flags::ignoring},
            .switches = {{"--framework", &Options::framework, msg("have each framework compute on the GPU too")}},
            .run = run_probe};
}

}  // namespace cuwhy::cli
