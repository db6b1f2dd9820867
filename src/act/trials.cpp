#include "act/trials.h"

#include "act/peers.h"
#include "act/probe.h"
#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/health.h"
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

Finding aside(Finding failure) {
    failure.severity = Severity::note;
    failure.explanation = {msg("That matters only to a program that uses it on the GPU.")};
    failure.fix.reset();
    return failure;
}

/// A package to try, with its built-in file. A catalog folder has no say here, so it cannot have anything imported.
struct Subject {
    const Package* package;
    const catalog::PackageFile* file;
    /// Ordinary programs work without its GPU code.
    bool is_minor;
};

bool can_use_a_gpu(const Package& package, const Facts& facts) {
    if (package.is_framework()) return package.backend.is(Backend::cuda);
    const Package* torch = facts.package("torch");
    const bool is_held_back = package.runs_on_torch() && torch != nullptr && !torch->backend.is(Backend::cuda);
    return !is_held_back && (!package.backend || package.backend.is(Backend::cuda));
}

/// One for each file, in the order of the facts.
std::vector<Subject> subjects_among(const Facts& facts, const catalog::Catalog& catalog) {
    const resolve::Situation situation(facts, catalog);
    std::vector<Subject> subjects;
    for (const auto& package : facts.packages.value_or()) {
        const auto* file =
            catalog::built_in_package(package.framework != Framework::none ? name_of(package.framework) : package.name);
        if (file == nullptr || !can_use_a_gpu(package, facts) || std::ranges::count(subjects, file, &Subject::file) > 0)
            continue;
        const bool is_a_gpu_build = file->has_distribution(package.name) && package.name != file->cpu_distribution;
        if (!package.is_framework() && (!is_a_gpu_build || file->imports.empty())) continue;
        // PyTorch brings Triton to everyone, and few compile with it.
        const bool comes_unasked = file->released_with_torch && !file->is_companion();
        subjects.push_back({&package, file, comes_unasked || diagnose::is_incidental(package, situation)});
    }
    return subjects;
}

/// A framework is tried on every GPU that ran the kernel. For the others, one GPU of each kind says enough.
std::vector<Gpu> gpus_for(const Package& package, const Facts& facts) {
    std::vector<Gpu> gpus;
    for (const auto& gpu : resolve::visible_gpus(facts)) {
        const bool is_new = package.is_framework() || std::ranges::count(gpus, gpu.name, &Gpu::name) == 0;
        if (is_new && gpu.probe.outcome == DriverCall::Outcome::answered) gpus.push_back(gpu);
    }
    return gpus;
}

struct Failures {
    std::vector<Finding> errors;
    /// Of minor packages, beside one that matters more.
    std::vector<Finding> notes;
};

/// Adds the trials, and the symptoms of those that fail.
Failures try_packages(Facts& facts, ProbeAnswer& answer, Clock::duration timeout, const catalog::Catalog& catalog) {
    Failures failures;
    const auto subjects = subjects_among(facts, catalog);
    const bool all_are_minor = std::ranges::all_of(subjects, &Subject::is_minor);
    for (const auto& subject : subjects) {
        const Package& package = *subject.package;
        for (const auto& gpu : gpus_for(package, facts)) {
            const auto run = probe_framework(facts.python->executable, package, subject.file->name, gpu, timeout);
            if (!run.passed && subject.is_minor && !all_are_minor) {
                failures.notes.push_back(aside(unexplained(package, run)));
                break;
            }
            append(answer.trials, run.trials);
            if (run.passed) continue;
            append(facts.symptoms, text::facts_in(run.output, catalog).symptoms);
            failures.errors.push_back(unexplained(package, run));
        }
    }
    return failures;
}

/// Adds the copies and their trials. What it returns serves if no rule knows a failure.
std::vector<Finding> try_peers(Facts& facts, ProbeAnswer& answer, Clock::duration timeout) {
    facts.health = Health{.copies = copy_between(facts.gpus.value_or(), timeout)};
    std::vector<Finding> failures;
    for (const auto& copy : facts.health->copies) {
        answer.trials.push_back({copy.route(), "", "peer-copy", !copy.call.failed()});
        if (!copy.call.failed()) continue;
        failures.push_back(
            {.cause = "kernel-failed",
             .summary = msg("a copy between two GPUs failed"),
             .evidence = {diagnose::copy_evidence(copy)},
             .fix = Fix{.summary = msg("restart the machine. If that does not help, install the driver again")}});
    }
    return failures;
}

}  // namespace

Report try_gpus(Facts facts, const ProbeRequest& request, const engine::Terms& terms) {
    if (facts.gpus) probe_gpus(*facts.gpus, request.timeout);
    ProbeAnswer answer{.asked_frameworks = request.frameworks};
    for (const auto& gpu : resolve::visible_gpus(facts)) {
        if (gpu.ordinal)
            answer.trials.push_back({gpu.name, "", "kernel", gpu.probe.outcome == DriverCall::Outcome::answered});
    }
    auto failures = try_packages(facts, answer, request.timeout * kFrameworkTimeouts, terms.catalog());
    if (request.peers) append(failures.errors, try_peers(facts, answer, request.timeout));
    auto report = engine::judge_trials(std::move(facts), std::move(answer), failures.errors, terms);
    append(report.findings, terms.without_ignored(failures.notes));
    return report;
}

}  // namespace cuwhy::act
