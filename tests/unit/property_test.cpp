// Seeded machines: what pick and the fixes recommend must pass the rules that check applies.
#include <random>

#include "engine/engine.h"
#include "remedy/pick.h"
#include "stocked_machines.h"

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
    return remedy::pick({requests}, {machine, tables()}, {});
}

/// The machine with a set that was picked for another one, and a package that is known only by its metadata.
std::optional<Machine> stocked(Machine machine, Dice& dice) {
    const auto gpu = dice.one_of({"V100", "A100", "RTX 5090"});
    const Machine other({gpu}, dice.one_of({"535.104.05", "570.86.10", "580.65.06"}));
    const auto torch = "torch" + dice.one_of({"<2.3", "<2.7", "<2.10", ""});
    const auto names =
        dice.one_of({"vllm", "xformers", "torchvision xformers", "bitsandbytes", "torchcodec", "sglang", "unsloth"});
    const auto set = pick(other, torch + " " + names).answer.pick;
    if (!set) return std::nullopt;
    machine = after(machine, set->install);
    for (const auto& item : set->install) {
        if (row_of(item) != nullptr) add_release(machine, item.package, item.version);
    }
    machine.with("numpy", "2.2.0");
    require(machine, "voicebox", dice.one_of({torch, "torch>=2.4", "torchvision>=0.19", "numpy>=2"}));
    return machine;
}

/// What stays has its old requirements, and what comes has those of its row.
Dependences unmet_after(const std::vector<Install>& installs, Dependences requirements) {
    const auto coming = [&](const std::string& name) { return std::ranges::find(installs, name, &Install::package); };
    std::erase_if(requirements, [&](const Dependence& one) { return coming(one.by) != installs.end(); });
    for (const auto& item : installs) {
        if (row_of(item) == nullptr) continue;
        for (const auto& required : row_of(item)->requirements)
            requirements.push_back({item.package, required.name, required.range});
    }
    std::erase_if(requirements, [&](const Dependence& one) {
        const auto next = coming(one.package);
        return next == installs.end() || one.admits(next->version == "<2" ? "1.26.4" : next->version);
    });
    return requirements;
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

TEST(Properties, NoFixBreaksARequirementWithoutSayingSo) {
    unsigned moves = 0;
    unsigned warnings = 0;
    for (unsigned seed = 0; seed < 3 * kSeeds; ++seed) {
        Dice dice(seed);
        auto fresh = dice.machine();
        fresh.system.os = {Os::gnu_linux, ""};
        const auto machine = stocked(fresh, dice);
        for (const auto& finding : machine ? machine->findings() : diagnose::Findings{}) {
            const Fix fix = finding.fix.value_or(Fix{});
            const auto said = words_of(fix);
            if (contains(said, "new environment")) continue;
            if (std::ranges::any_of(fix.install, row_of)) ++moves;
            for (const auto& one : unmet_after(fix.install, machine->dependences)) {
                ++warnings;
                EXPECT_TRUE(contains(cuwhy::after(said, "would break"), one.by))
                    << seed << ": " << one.by << " needs " << one.package << one.range.text() << ": " << said;
            }
        }
    }
    EXPECT_GT(moves, 3U);
    EXPECT_GT(warnings, 3U);
}

/// What `pick` must be asked, to give the releases of this fix.
Strings exact_requests(const Fix& fix) {
    Strings exact;
    for (const auto& item : fix.install) {
        if (!Version::parse(item.version) || !remedy::Request::of({item.package}, tables())) continue;
        const bool is_tagged = item.package.starts_with("torch");
        exact.push_back(is_tagged ? item.package + "==" + item.tagged_version()
                                  : item.with_extra() + "==" + item.version);
    }
    return exact;
}

TEST(Properties, EveryInstallThatExplainPrintsPassesCheckAndAgreesWithPick) {
    const std::string no_cuda = "AssertionError: Torch not compiled with CUDA enabled";
    const std::string no_kernel = "RuntimeError: CUDA error: no kernel image is available for execution on the device";
    const std::string no_plugin =
        "An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed. Falling back to "
        "cpu.";
    const Strings errors{no_cuda,
                         "torch 2.6.0+cpu\n" + no_cuda,
                         "torch 2.9.0+cpu, torchvision 0.24.0+cpu\n" + no_cuda,
                         "torch 2.6.0+cu124, vllm 0.8.5\n" + no_kernel,
                         "torch 2.9.0+cu130, xformers 0.0.33.post1\n" + no_kernel,
                         "torch 2.14.0+cu130, vllm 0.35.0\nRuntimeError: The NVIDIA driver on your system is too old",
                         no_plugin};
    unsigned installs = 0;
    for (unsigned seed = 0; seed < 3 * kSeeds; ++seed) {
        Dice dice(seed);
        const auto gpu = dice.one_of({"GTX 1060", "Tesla V100", "Tesla T4", "RTX 3090", "RTX 4090", "RTX 5090"});
        const auto driver = dice.one_of({"", "535.104.05", "570.86.10", "580.65.06"});
        const auto python = dice.one_of({"3.9", "3.10", "3.12", "3.13"});
        const auto text = join(
            {gpu, "Python " + python, driver.empty() ? "" : "Driver Version: " + driver, dice.one_of(errors)}, "\n");
        SCOPED_TRACE(text);
        for (const auto& finding : engine::explain(text, engine::Terms(tables())).findings) {
            const Fix fix = finding.fix.value_or(Fix{});
            if (fix.install.empty() || contains(words_of(fix), "administrator") ||
                contains(words_of(fix), "new environment"))
                continue;
            ++installs;
            const auto exact = exact_requests(fix);
            Machine machine({gpu}, driver, python);
            const auto picked = pick(machine, join(exact, " ")).answer;
            ASSERT_TRUE(picked.pick) << join(exact, " ");
            for (const auto& item : fix.install)
                EXPECT_TRUE(item.package == "numpy" || includes(picked.pick->install, item)) << item.package;
            if (picked.assumed_branch) machine.driver = {.version = {{*picked.assumed_branch}, ""}, .supposed = true};
            EXPECT_EQ(problems_of_packages(after(machine, fix.install)), Strings{});
        }
    }
    EXPECT_GT(installs, kSeeds);
}

}  // namespace cuwhy::testing
