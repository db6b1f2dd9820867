#include "remedy/driver_advice.h"

#include "base/text.h"
#include "diagnose/evidence.h"
#include "remedy/driver_fix.h"

namespace cuwhy::remedy {
namespace {

Install driver_named(int branch, const DriverNeeds& needs) {
    Install driver{"driver", std::to_string(branch)};
    if (needs.situation().has_windows_driver()) return driver;
    if (needs.choice().needs_proprietary_module) driver.variant = "proprietary";
    if (needs.choice().needs_open_module) driver.variant = "open";
    return driver;
}

void remark_on_unknown_gpus(Fix& fix, const DriverNeeds& needs) {
    std::set<std::string> named;
    for (const Gpu* gpu : needs.gpus()) {
        const bool is_known = gpu->capability && needs.situation().catalog.architecture(*gpu->capability) != nullptr;
        if (!is_known && named.insert(gpu->name).second)
            fix.remarks.push_back(
                msg("cuwhy does not know your {gpu}. See that this driver has it: https://www.nvidia.com/drivers",
                    {{"gpu", diagnose::gpu_name(*gpu)}}));
    }
}

DriverAdvice change_to(DriverSteps steps, const DriverNeeds& needs) {
    steps.fix.install = {driver_named(steps.branch, needs)};
    if (needs.situation().facts.driver.kernel.has_nvswitch)
        steps.fix.remarks.push_back(msg("Install the fabric manager of exactly the same version with it."));
    remark_on_unknown_gpus(steps.fix, needs);
    return {std::move(steps.fix), true};
}

std::vector<Finding> gpus_among(std::vector<Unserved> unserved, Severity severity) {
    std::vector<Finding> findings;
    for (auto& one : unserved) {
        one.finding.severity = severity;
        if (one.gpu != nullptr) findings.push_back(std::move(one.finding));
    }
    return findings;
}

}  // namespace

bool is_jetson(const Facts& machine, const catalog::Catalog& catalog) {
    return machine.system.jetson || std::ranges::any_of(machine.gpus.value_or(), [&](const Gpu& gpu) {
               const auto* row = gpu.capability ? catalog.architecture(*gpu.capability) : nullptr;
               return row != nullptr && row->tegra;
           });
}

std::optional<int> ceiling_for_all(const std::vector<DriverNeeds>& fleet) {
    std::optional<int> ceiling;
    for (const auto& needs : fleet) {
        const auto last = needs.choice().range.last_branch;
        if (last && resolve::runs_present_builds(*last, needs.situation().catalog))
            ceiling = std::min(*last, ceiling.value_or(*last));
    }
    return ceiling;
}

DriverAdvice advise(const DriverNeeds& needs, std::optional<int> ceiling) {
    const Situation& situation = needs.situation();
    if (needs.is_served()) {
        Fix fix{.summary =
                    msg("keep driver {version}: no change is needed", {{"version", situation.driver_version->text()}}),
                .install = {driver_named(situation.driver_branch.value_or(0), needs)}};
        if (const auto last = needs.choice().range.last_branch)
            fix.remarks.push_back(msg("Take no driver after branch {last}: it would drop a GPU.", {{"last", *last}}));
        if (!std::ranges::all_of(needs.gpus(), &Gpu::driven)) remark_on_unknown_gpus(fix, needs);
        return {std::move(fix), false, gpus_among(needs.unserved_now(), Severity::note)};
    }
    auto steps = driver_steps(needs.choice(), situation, std::nullopt);
    if (ceiling && steps.branch > *ceiling && needs.choice().range.least <= Version{*ceiling})
        steps = driver_steps(needs.choice(), situation, ceiling);
    auto left_out = gpus_among(needs.unserved_by({Version{steps.branch}, ""}), Severity::warning);
    auto advice = change_to(std::move(steps), needs);
    advice.left_out = std::move(left_out);
    return advice;
}

DriverAdvice advise_on(const Version& version, const DriverNeeds& needs) {
    const Situation& situation = needs.situation();
    const auto* row = situation.catalog.branch_of(version);
    const int branch = row == nullptr ? version[0] : row->number;
    DriverAdvice advice{{.install = {driver_named(branch, needs)}}};
    if (branch != situation.driver_branch || !needs.is_served()) {
        auto choice = needs.choice();
        // Whatever it leaves out has a finding of its own.
        choice.left_out.clear();
        advice = change_to(driver_steps(choice, situation, branch), needs);
    }
    if (row == nullptr)
        advice.fix.remarks.insert(advice.fix.remarks.begin(),
                                  msg("This driver is newer than cuwhy's catalog. See in its release notes that it "
                                      "still has your GPU."));
    return advice;
}

std::vector<Finding> harm_of_driver(const Fact<Version>& version, const DriverNeeds& needs) {
    const auto now = needs.unserved_now();
    auto then = needs.unserved_by(version);
    const auto lost_gpus = std::ranges::count_if(then, [](const Unserved& one) { return one.gpu != nullptr; });
    const bool serves_a_gpu = lost_gpus < std::ssize(needs.gpus());
    std::vector<Finding> findings;
    for (auto& one : then) {
        const bool fails_already = std::ranges::any_of(now, [&](const Unserved& other) {
            return other.is_same_part(one) && other.finding.severity == Severity::error;
        });
        Finding& finding = findings.emplace_back(std::move(one.finding));
        if (one.gpu == nullptr)
            finding.evidence.insert(finding.evidence.begin(), {msg("Environment"), verbatim(one.environment), ""});
        if (!fails_already) continue;
        finding.explanation = {msg("It does not work under the present driver either.")};
        if (serves_a_gpu || one.gpu == nullptr) finding.severity = Severity::warning;
    }
    return findings;
}

}  // namespace cuwhy::remedy
