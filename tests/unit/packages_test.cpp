// Package files, the table of builds, and the installs that a finding wants.
#include <set>

#include "base/error.h"
#include "machines.h"
#include "remedy/by_hand.h"

namespace cuwhy::testing {
namespace {

Fix fix_wanting(const Facts& facts, const Strings& wants, const catalog::Catalog& known = tables()) {
    diagnose::Findings findings{{.cause = "cpu-only-build", .fix = Fix{.summary = verbatim("the cause's words")}}};
    findings.front().wants = wants;
    remedy::attach_fixes(findings, {facts, known}, {});
    return findings.front().fix.value();
}

std::string script_of(const Fix& fix) {
    Strings lines;
    for (const auto& step : fix.commands) lines.push_back(report::command_line(step, report::Shell::posix));
    return replace_all(join(lines, "\n"), "/env/bin/python -m ", "");
}

/// A text that names neither a GPU, a driver nor a Python.
Facts bare_text() {
    Facts facts;
    facts.hearsay = true;
    return facts;
}

catalog::Catalog site(const std::vector<std::pair<std::string, std::string_view>>& files) {
    std::vector<catalog::TableFile> overrides;
    for (const auto& [name, text] : files) overrides.push_back({name, name, text});
    return catalog::Catalog(overrides);
}

}  // namespace

TEST(Packages, EveryBuiltInFileAndRowIsValid) { EXPECT_NO_THROW(catalog::PackageTable::validate()); }

TEST(Packages, ReadingOneSeriesMissesNoBuildThatCoversIt) {
    const auto covering = [](const std::vector<catalog::Build>& builds, const Version& release) {
        return std::ranges::count_if(builds, [&](const catalog::Build& build) { return build.covers(release); });
    };
    const catalog::Catalog in_parts;
    for (const auto* package : tables().packages.all()) {
        const auto& all = tables().builds_of(package->name);
        std::set<Version> releases;
        for (const auto& build : all) releases.insert(build.version);
        for (const auto& release : releases)
            EXPECT_EQ(covering(in_parts.packages.builds_around(package->name, release), release),
                      covering(all, release))
                << package->name << " " << release.text();
    }
    EXPECT_EQ(in_parts.newest_torch(), tables().builds_of("torch").back().version);
}

TEST(Packages, ADistributionLeadsToItsPackage) {
    EXPECT_EQ(tables().package("cupy-cuda12x")->name, "cupy");
    EXPECT_EQ(tables().package("tensorflow-cpu")->name, "tensorflow");
    EXPECT_EQ(tables().package("pytorch")->name, "torch");
    EXPECT_EQ(tables().package("transformers"), nullptr);
}

TEST(Packages, NoRequirementCanBeAnOptionAnAddressOrAFile) {
    for (const auto* text : {"--pre", "-r x", "a @ https://b.example/c.whl", "./a", "a;os_name", "a[b", "a[b]c", ""})
        EXPECT_FALSE(catalog::RequiredPackage::parse(text)) << text;
    EXPECT_EQ(catalog::RequiredPackage::parse("Lab_Tool.whl[gpu]>=1,<2").value().text(), "lab-tool-whl[gpu]>=1,<2");
}

TEST(Wanted, AnOldGpuGetsAReleaseAndACudnnThatHaveIt) {
    const Fix fix = fix_wanting(Machine({"GTX 1060"}, "580.65.06"), {"jax"});
    EXPECT_EQ(script_of(fix), "pip install 'jax[cuda12]==0.12.1' 'nvidia-cudnn-cu12<9.11'");
    EXPECT_EQ(render(fix.summary), "the cause's words");
}

TEST(Wanted, WhatPickRulesOutIsNotInstalled) {
    const Fix fix = fix_wanting(Machine({"T4"}, "470.256.02"), {"jax[cuda12]"});
    EXPECT_EQ(script_of(fix), "");
    EXPECT_TRUE(render(fix.remarks.at(0)).starts_with("A newer driver (525"));
}

TEST(Wanted, AnOpenReleaseEndsWhereThePlatformLosesCuda) {
    Facts text = bare_text();
    text.system.os = {Os::windows, ""};
    EXPECT_EQ(script_of(fix_wanting(text, {"tensorflow"})), "python -m pip install 'tensorflow<=2.10.1' 'numpy<2'");
}

TEST(Wanted, AnOpenReleaseStartsWhereTheGpuIsServed) {
    Machine text({"RTX 5090"}, "580.65.06");
    text.python = {};
    text.hearsay = true;
    EXPECT_EQ(script_of(fix_wanting(text, {"tensorflow"})), "python -m pip install 'tensorflow[and-cuda]>=2.21.0'");
    EXPECT_TRUE(contains(script_of(fix_wanting(text, {"jax"})), "jax[cuda12]"));
}

TEST(Wanted, ADriverRulesOutBuildsEvenWithNoGpuKnown) {
    Facts text = bare_text();
    text.driver.cuda = {version("11.4"), ""};
    EXPECT_EQ(script_of(fix_wanting(text, {"jax"})), "");
    EXPECT_EQ(fix_wanting(text, {"tensorflow"}).install.at(0).version, "2.14.1");
}

TEST(Wanted, WithNothingKnownTheReleaseIsLeftOpenAndTheCudaIsNotTheNewest) {
    EXPECT_EQ(script_of(fix_wanting(bare_text(), {"jax"})), "python -m pip install --upgrade 'jax[cuda12]'");
    EXPECT_EQ(script_of(fix_wanting(bare_text(), {"tensorflow==2.15.*"})),
              "python -m pip install 'tensorflow[and-cuda]==2.15.*'");
    const auto script = script_of(fix_wanting(bare_text(), {"onnxruntime-gpu"}));
    EXPECT_TRUE(contains(script, "uninstall --yes onnxruntime onnxruntime-gpu\n")) << script;
    EXPECT_TRUE(contains(script, "install 'onnxruntime-gpu[cuda,cudnn]>=1.21.0,<=1.26.0'")) << script;
}

TEST(Wanted, TheInstalledReleaseStaysWhereItFits) {
    EXPECT_EQ(script_of(fix_wanting(Machine({"T4"}, "580.65.06").with("tensorflow", "2.17.0"), {"tensorflow"})),
              "pip install 'tensorflow[and-cuda]==2.17.0'");
}

TEST(Wanted, ANameWithoutRowsGoesToTheInstallerAsItIs) {
    const Machine machine({"T4"}, "580.65.06");
    EXPECT_EQ(script_of(fix_wanting(machine, {"nvidia-cusparse-cu11"})), "pip install nvidia-cusparse-cu11");
    EXPECT_EQ(script_of(fix_wanting(machine, {"pip"})), "pip install --upgrade pip");
    EXPECT_EQ(script_of(fix_wanting(machine, {"nvidia-cudnn-cu12==9.10.2.21"})),
              "pip install nvidia-cudnn-cu12==9.10.2.21");
    EXPECT_EQ(script_of(fix_wanting(machine, {"jax[cuda14]==3.0.0"})), "pip install 'jax[cuda14]==3.0.0'");
}

TEST(Wanted, AnExtensionIsMadeToSuitTheTorchThatIsThere) {
    EXPECT_EQ(script_of(fix_wanting(Machine({"A100"}, "580.65.06").torch("2.5.1+cu118"), {"xformers"})),
              "pip install --no-deps --force-reinstall xformers==0.0.29.post1 --index-url "
              "https://download.pytorch.org/whl/cu118");
    EXPECT_EQ(script_of(fix_wanting(bare_text(), {"xformers"})), "");
    EXPECT_EQ(script_of(fix_wanting(Machine({"A100"}, "580.65.06").torch("2.1.2+cu121"), {"flash-attn"})),
              "export FLASH_ATTENTION_FORCE_BUILD=TRUE\nexport FLASH_ATTN_CUDA_ARCHS=80\n"
              "pip install --no-build-isolation --no-cache-dir --force-reinstall --no-deps flash-attn");
    EXPECT_EQ(script_of(fix_wanting(Machine({"T4"}, "580.65.06").torch("2.5.1+cu121"), {"flash-attn"})), "");
}

TEST(Wanted, ASitesPackageIsInstalledButItsIndexIsNeverRunByFix) {
    const auto known = site({{"packages/labsim.toml", "index = \"https://lab.example/whl\""},
                             {"builds.tsv",
                              "package\tversion\tvariant\tplatform\tmin_cc\twhere\n"
                              "labsim\t1.0.0\tcu126\tlinux-x86_64\t6.0\tindex\n"
                              "labsim\t1.0.0\tcu130\tlinux-x86_64\t7.5\tindex\n"}});
    const Machine machine({"GTX 1060"}, "580.65.06");
    const Fix fix = fix_wanting(machine, {"labsim"}, known);
    EXPECT_EQ(script_of(fix),
              "pip install labsim==1.0.0 --only-binary labsim --extra-index-url https://lab.example/whl/cu126");
    EXPECT_TRUE(
        contains(render(remedy::reason_to_leave(fix, {machine, known}, {})), "a catalog folder names the index"));
    EXPECT_TRUE(remedy::reason_to_leave(fix_wanting(machine, {"jax"}), {machine, known}, {}).empty());
}

TEST(OldTables, ARowOfTorchKeepsTheCompanionsOfItsRelease) {
    const auto known =
        site({{"pytorch-builds.tsv",
               "version\tvariant\tplatform\tpython\tcubins\twhere\n"
               "2.2.2\tcu121\tlinux-x86_64\t3.9\tsm_99\tpypi-default\n"},
              {"pytorch-companions.tsv", "torch\ttorchvision\tnumpy_limit\n2.9.0\t7.0.0\tnumpy<2 on Windows\n"}});
    EXPECT_EQ(known.builds_of("torch").size(), tables().builds_of("torch").size());
    for (const auto& build : known.builds_of("torch")) {
        if (build.label() == "2.2.2+cu121" && build.platform == "linux-x86_64") {
            EXPECT_EQ(build.targets, targets("sm_99"));
            EXPECT_EQ(build.goes_with("torchvision"), version("0.17.2"));
            EXPECT_TRUE(build.on_pypi && build.requirement_on("numpy") != nullptr);
        }
        if (build.version != version("2.9.0")) continue;
        EXPECT_EQ(build.goes_with("torchvision"), version("7.0.0"));
        EXPECT_EQ(build.requirement_on("numpy") != nullptr, build.platform.starts_with("windows"));
    }
}

TEST(OldTables, TheOthersBecomeBuildsAndKeys) {
    const auto known = site({{"framework-builds.tsv",
                              "framework\tpackage\tfirst_version\tlast_version\tcuda\treleases\tplatforms\n"
                              "cupy\tcupy-cuda99x\t90.0\t90.1\t99.0\t90.0.0,90.1.2\tlinux-x86_64,windows-x86_64\n"},
                             {"addon-builds.tsv",
                              "package\tversion\tplatform\ttorch\tcompanions\tcuda\twhere\n"
                              "lab\t1.0.0\tlinux-x86_64\t>=2.4, <3\ttorchvision==0.19\t12\t-\n"
                              "lab\t2.0.0\tlinux-x86_64\t-\t-\t12.4\tfeed\n"},
                             {"optional-kernels.tsv", "package\nlab\n"}});
    EXPECT_EQ(known.builds_of("cupy").size(), tables().builds_of("cupy").size() + 4);
    EXPECT_EQ(known.builds_of("cupy").back().distribution, "cupy-cuda99x");
    const auto& lab = known.builds_of("lab");
    EXPECT_EQ(lab.at(0).requirement_on("torch")->text(), ">=2.4,<3");
    EXPECT_EQ(lab.at(0).requirement_on("torchvision")->text(), "==0.19");
    EXPECT_FALSE(lab.at(1).can_be_installed());
    EXPECT_TRUE(known.package("lab")->has_optional_kernels);
    EXPECT_THROW(site({{"framework-builds.tsv", "framework\tpackage\nlab\tlab\n"}}), InputError);
}

}  // namespace cuwhy::testing
