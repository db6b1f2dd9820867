// Seeded machines: what pick and the fixes recommend must pass the rules that check applies.
#include <random>

#include "machines.h"
#include "remedy/pick.h"

namespace cuwhy::testing {
namespace {

constexpr unsigned kSeeds = 40;

class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}

    std::string one_of(const Strings& choices) { return choices[engine_() % choices.size()]; }

    Machine machine() {
        const Strings gpus{"K80",  "GTX 980",  "GTX 1060", "V100", "T4",
                           "A100", "RTX 3090", "RTX 4090", "H100", "RTX 5090"};
        Strings named{one_of(gpus)};
        if (engine_() % 4 == 0) named.push_back(one_of(gpus));
        Machine made(named, one_of({"", "470.256.02", "535.104.05", "550.54.14", "570.86.10", "580.65.06"}),
                     one_of({"3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14"}));
        if (engine_() % 5 == 0) made.system.os = {Os::windows, ""};
        if (engine_() % 5 == 0) made.system.glibc = {version("2.17"), ""};
        return made;
    }

private:
    std::mt19937 engine_;
};

/// The machine with these installed, built from their names alone, as `check` would read them.
Machine after(Machine machine, const std::vector<Install>& installs) {
    for (const auto& item : installs) {
        const Framework framework = framework_of(item.package);
        if (framework == Framework::none && !is_torch_companion(item.package)) continue;
        std::erase_if(*machine.packages, [&](const Package& old) { return old.name == item.package; });
        const bool is_tagged = (framework == Framework::torch || framework == Framework::none) && !item.variant.empty();
        machine.with(item.package, item.version + (is_tagged ? "+" + item.variant : ""));
        if (framework == Framework::torch || framework == Framework::none) continue;
        machine.last().framework = framework;
        machine.last().backend = {Backend::cuda, ""};
        for (const auto& row : tables().builds_of(item.package)) {
            const bool is_its_row =
                row.on_pypi && row.distribution == item.package && row.version == version(item.version);
            if (is_its_row && (!row.package->needs_extra || row.extra == item.variant))
                machine.last().cuda = {*row.cuda, ""};
        }
    }
    return machine;
}

/// What is wrong with the driver or the GPUs themselves is there whatever is installed.
Strings problems_of_packages(const Machine& machine) {
    Strings causes;
    for (const auto& finding : diagnose::diagnose({machine, tables()})) {
        const bool is_about_packages = tables().causes.of(finding).stage >= diagnose::Stage::devices;
        if (finding.severity != Severity::note && is_about_packages) causes.push_back(finding.cause);
    }
    return causes;
}

remedy::Pick pick(const Machine& machine, std::string_view names) {
    remedy::Requests requests;
    for (const auto name : words(names)) requests.push_back(remedy::Request::parse(name, tables()));
    return remedy::pick(requests, {machine, tables()}, {});
}

}  // namespace

TEST(Properties, EveryPickPassesCheckAndSaysWhyNoNewerBuild) {
    unsigned picks = 0;
    for (unsigned seed = 0; seed < 3 * kSeeds; ++seed) {
        Dice dice(seed);
        auto machine = dice.machine();
        const auto names = dice.one_of({"torch", "torch torchvision", "tensorflow", "jax", "cupy", "onnxruntime",
                                        "torch jax", "torch xformers", "vllm"});
        SCOPED_TRACE(std::to_string(seed) + " " + names);
        const auto [answer, findings] = pick(machine, names);
        if (!answer.pick) {
            EXPECT_FALSE(findings.at(0).cause.empty());
            continue;
        }
        ++picks;
        if (answer.assumed_branch) machine.driver = {.version = {{*answer.assumed_branch}, ""}, .supposed = true};
        EXPECT_EQ(problems_of_packages(after(machine, answer.pick->install)), Strings{});
        for (const auto& candidate : answer.candidates) {
            const auto chosen = std::ranges::find(answer.pick->install, candidate.build.package, &Install::package);
            if (chosen == answer.pick->install.end() || version(candidate.build.version) <= version(chosen->version))
                continue;
            EXPECT_FALSE(candidate.reason.empty()) << candidate.build.version;
            // A reason about the GPU or the driver must be one that check gives too.
            if (!candidate.cause.starts_with("gpu-older") && candidate.cause != "driver-too-old") continue;
            if (candidate.build.package != "torch") continue;
            EXPECT_NE(problems_of_packages(after(machine, {candidate.build})), Strings{}) << candidate.build.version;
        }
    }
    EXPECT_GT(picks, kSeeds);
}

TEST(Properties, EveryInstallThatIsWantedPassesCheckAndAgreesWithPick) {
    unsigned installs = 0;
    unsigned refusals = 0;
    for (unsigned seed = 0; seed < 4 * kSeeds; ++seed) {
        Dice dice(seed);
        auto machine = dice.machine();
        const auto wanted =
            dice.one_of({"jax", "jax[cuda12]", "tensorflow", "tensorflow==2.15.*", "onnxruntime-gpu", "cupy"});
        SCOPED_TRACE(std::to_string(seed) + " " + wanted);
        Machine told = machine;
        told.hearsay = true;
        diagnose::Findings findings{{.cause = "cpu-only-build"}};
        findings.front().wants = {wanted};
        remedy::attach_fixes(findings, {told, tables()}, {});
        const Fix& fix = findings.front().fix.value();
        const auto picked = pick(machine, wanted).answer;
        ASSERT_EQ(fix.install.empty(), !picked.pick);
        if (!picked.pick) {
            ++refusals;
            EXPECT_FALSE(std::ranges::any_of(fix.commands, &Command::installs));
            continue;
        }
        ++installs;
        // It may take an older CUDA than pick does, and pick must then give the same for that build.
        const auto exact = fix.install.front().with_extra() + "==" + fix.install.front().version;
        EXPECT_EQ(fix.install, pick(machine, exact).answer.pick.value().install);
        if (picked.assumed_branch) machine.driver = {.version = {{*picked.assumed_branch}, ""}, .supposed = true};
        EXPECT_EQ(problems_of_packages(after(machine, fix.install)), Strings{});
    }
    EXPECT_GT(installs, kSeeds);
    EXPECT_GT(refusals, 5U);
}

TEST(Properties, WhatIsWantedUnderADriverAloneRunsUnderIt) {
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
        Dice dice(seed);
        Facts told;
        told.hearsay = true;
        told.driver.cuda = {version(dice.one_of({"10.2", "11.4", "11.8", "12.2", "13.0"})), ""};
        diagnose::Findings findings{{.cause = "cpu-only-build"}};
        findings.front().wants = {dice.one_of({"jax", "tensorflow", "onnxruntime-gpu", "cupy"})};
        SCOPED_TRACE(told.driver.cuda->text() + " " + findings.front().wants.front());
        remedy::attach_fixes(findings, {told, tables()}, {});
        const auto& installs = findings.front().fix.value().install;
        EXPECT_TRUE(!installs.empty() || *told.driver.cuda < Version{12});
        Machine machine({}, "");
        machine.driver = told.driver;
        if (installs.empty()) continue;
        EXPECT_LE((*after(machine, installs).last().cuda)[0], (*told.driver.cuda)[0]);
    }
}

TEST(Properties, EveryInstallThatIsOfferedClearsItsFindingAndCausesNone) {
    unsigned fixes = 0;
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
        Dice dice(seed);
        const auto fresh = dice.machine();
        const std::vector<Install> choices{{"torch", "1.12.1", "cu102"}, {"torch", "2.9.0", "cu130"},
                                           {"torch", "2.5.1", "cpu"},    {"jax", "0.9.0", "cuda13"},
                                           {"tensorflow", "2.19.0", ""}, {"cupy-cuda13x", "14.2.0", ""}};
        const auto machine = after(fresh, {choices[seed % choices.size()]});
        SCOPED_TRACE(seed);
        for (const auto& finding : machine.findings()) {
            const auto& fix = finding.alternative ? finding.alternative : finding.fix;
            if (!fix || fix->install.empty() || contains(render(fix->remarks.front()), "administrator") ||
                contains(render(fix->summary), "new environment"))
                continue;
            ++fixes;
            EXPECT_EQ(problems_of_packages(after(fresh, fix->install)), Strings{}) << render(fix->summary);
        }
    }
    EXPECT_GT(fixes, 5U);
}

}  // namespace cuwhy::testing
