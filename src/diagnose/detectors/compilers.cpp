#include <array>

#include "base/path.h"
#include "base/text.h"
#include "diagnose/building.h"
#include "diagnose/context.h"
#include "diagnose/detector.h"
#include "diagnose/toolkit_advice.h"

/// Whether the toolkit, the host compiler, the GPU and the framework fit for compiling.
namespace cuwhy::diagnose {
namespace {

Value toolkit_value(const Toolkit& toolkit) { return {toolkit.version.value(), {toolkit_evidence(toolkit)}}; }

Leads missing_nvcc(const Situation& situation) {
    const Facts& facts = situation.facts;
    const Toolkit* toolkit = facts.compiling_toolkit();
    if (!facts.build_tools || (toolkit != nullptr && !toolkit->has_nvcc.is(false)) ||
        (situation.torch == nullptr && facts.package("torch") != nullptr))
        return {};
    const auto other = std::ranges::find_if(facts.toolkits, [](const Toolkit& one) { return one.has_nvcc.is(true); });
    return {Lead{{{"other_cuda", other == facts.toolkits.end() ? std::nullopt : other->version.value()}}}};
}

/// Neither the framework nor a toolkit has ptxas and libdevice.
Leads missing_xla_tools(const Situation& situation) {
    const Facts& facts = situation.facts;
    const auto* flags = facts.variable("XLA_FLAGS");
    if (facts.build_tools || situation.plan == nullptr || !situation.failed_loads.empty() ||
        situation.framework->has_xla_tools || (flags != nullptr && contains(*flags, "cuda_data_dir")) ||
        !std::ranges::all_of(facts.toolkits, [](const Toolkit& one) { return one.has_libdevice.is(false); }))
        return {};
    return {Lead{{{"with_libraries", situation.framework->with_libraries}}}};
}

/// The package in view was asked for by itself, and starts nvcc as it runs.
Leads nvcc_for_running(const Situation& situation) {
    const Package* package = situation.framework;
    const auto* file =
        package != nullptr && package->is_gpu_package ? situation.catalog.package(package->name) : nullptr;
    const auto lacks_nvcc = [](const Toolkit& one) { return one.has_nvcc.is(false); };
    if (file == nullptr || package->folder.empty() || !package->needed_by.empty() || situation.facts.build_tools ||
        !includes(file->compiles_as_it_runs, catalog::kNvcc) ||
        !std::ranges::all_of(situation.facts.toolkits, lacks_nvcc))
        return {};
    return Leads(1);
}

/// Its folder, if it is here and can compile.
std::string usable_toolkit(const Facts& facts, const Version& release, const Version& least = {}) {
    const Toolkit* toolkit = toolkit_of_release(facts, release);
    return toolkit != nullptr && toolkit->has_nvcc.is(true) && *toolkit->version >= least ? toolkit->path : "";
}

Leads toolkit_against_torch(const Situation& situation) {
    const Facts& facts = situation.facts;
    const Toolkit* toolkit = building_toolkit(situation);
    const auto& ours = situation.build.cuda;
    if (toolkit == nullptr || situation.torch == nullptr || !ours || toolkit->version->starts_with(ours->up_to(2)))
        return {};
    return {Lead{
        {{"toolkit", toolkit_value(*toolkit)},
         {"is_of_the_same_major", (*toolkit->version)[0] == (*ours)[0]},
         {"near_toolkit", toolkit_of_release(facts, *ours) == nullptr ? usable_toolkit(facts, ours->first(1)) : ""}}}};
}

Values target_values(const Situation& situation, Capability target) {
    const auto* architecture = situation.catalog.architecture(target);
    return {{"target_capability", target.text()},
            {"architecture", target.sm()},
            {"number", target.number},
            {"first", architecture == nullptr ? std::nullopt : architecture->first_toolkit},
            {"last", architecture == nullptr ? std::nullopt : architecture->last_toolkit}};
}

/// The first architecture that a build would ask for, and that is too old or too new for the toolkit.
template <bool IsDropped>
Leads target_beyond_toolkit(const Situation& situation) {
    const Toolkit* toolkit = building_toolkit(situation);
    for (const auto target : toolkit == nullptr ? std::vector<Capability>{} : building_targets(situation)) {
        const auto* architecture = situation.catalog.architecture(target);
        if (architecture == nullptr) continue;
        const auto& limit = IsDropped ? architecture->last_toolkit : architecture->first_toolkit;
        if (!limit || !(IsDropped ? *toolkit->version > *limit : toolkit->version->surely_below(*limit))) continue;
        Lead lead{target_values(situation, target)};
        lead.values.insert({{"toolkit", toolkit_value(*toolkit)},
                            {"is_a_gpus", is_visible(situation, target)},
                            {"newer_toolkit",
                             usable_toolkit(situation.facts, situation.build.cuda.value_or(*limit).first(1), *limit)}});
        return {lead};
    }
    return {};
}

/// The architecture that a compiler's message names; else the GPU's.
Values refused_target(const Situation& situation, const Symptom& symptom) {
    const auto named = symptom.value("target");
    const Gpu* gpu = known_gpu(situation);
    auto refused = Capability::parse(named);
    if (const auto target = Target::parse("sm_" + named); target && !refused) refused = target->capability;
    if (!refused && gpu != nullptr) refused = gpu->capability.value();
    if (!refused) return {};
    auto values = target_values(situation, *refused);
    values["is_a_gpus"] = gpu != nullptr && gpu->capability->generation() == refused->generation();
    return values;
}

/// Nothing where the toolkit accepts it.
Values refused_msvc(const Toolkit& toolkit, const BuildTools& tools) {
    if (!toolkit.msvc) return {};
    const auto [first, last] = *toolkit.msvc;
    const auto is_accepted = [first, last](const HostCompiler& one) {
        const int number = 1900 + one.version.value_or()[1];
        return one.version && number >= first && number <= last;
    };
    if (is_accepted(*tools.compiler)) return {};
    const auto toolset = [](int number) { return "14." + std::to_string(std::max(number - 1900, 0)); };
    Values values{
        {"compiler", "MSVC"}, {"first", toolset(first)}, {"last", toolset(last)}, {"limits_file", "crt/host_config.h"}};
    if (const auto other = std::ranges::find_if(tools.other_compilers, is_accepted);
        other != tools.other_compilers.end()) {
        const auto studio = other->path.substr(0, lower(other->path).rfind("\\tools\\msvc\\"));
        values.insert({{"other", *other->version}, {"script", path::join(studio, "Auxiliary/Build/vcvars64.bat")}});
    }
    return values;
}

Values refused_gcc_or_clang(const Situation& situation, const Toolkit& toolkit, const BuildTools& tools) {
    const auto* release = situation.catalog.cuda_release(*toolkit.version);
    const auto newest_gcc = toolkit.newest_gcc || release == nullptr ? toolkit.newest_gcc : release->newest_gcc;
    const auto newest_clang = toolkit.newest_clang || release == nullptr ? toolkit.newest_clang : release->newest_clang;
    const auto newest = tools.compiler->is_clang ? newest_clang : newest_gcc;
    if (!newest || (*tools.compiler->version)[0] <= *newest) return {};
    const int major = newest_gcc.value_or(*newest);
    Values values{{"compiler", tools.compiler->is_clang ? "clang" : "gcc"},
                  {"newest", newest},
                  {"major", major},
                  {"limits_file", toolkit.newest_gcc ? "crt/host_config.h" : "cuda-releases.tsv"}};
    for (const auto& other : tools.other_compilers) {
        const auto name = path::filename(other.path);
        if (other.version.value_or()[0] <= major)
            values.insert({{"other", name},
                           {"other_cxx", other.path},
                           {"other_cc",
                            other.path.substr(0, other.path.size() - name.size()) + replace_all(name, "g++", "gcc")}});
    }
    return values;
}

/// `compiler` is not set where there is none.
Leads refused_compiler(const Situation& situation) {
    const Facts& facts = situation.facts;
    const Toolkit* toolkit = building_toolkit(situation);
    if (toolkit == nullptr || !facts.build_tools) return {};
    const BuildTools& tools = *facts.build_tools;
    const bool is_msvc = path::is_windows(toolkit->path);
    Values values;
    if (!tools.compiler.is_absent()) {
        const bool is_allowed =
            std::ranges::any_of(std::array{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}, [&](auto name) {
                return facts.variable(name) != nullptr && contains(*facts.variable(name), "allow-unsupported-compiler");
            });
        if (is_allowed || !tools.compiler || !tools.compiler->version) return {};
        values = is_msvc ? refused_msvc(*toolkit, tools) : refused_gcc_or_clang(situation, *toolkit, tools);
        if (values.empty()) return {};
        values.insert({{"version", *tools.compiler->version}, {"path", tools.compiler->path}});
    }
    values.insert({{"toolkit", toolkit_value(*toolkit)}, {"is_msvc", is_msvc}});
    return {Lead{values}};
}

/// The newest gcc of the toolkit that a text names.
Values accepted_gcc(const Situation& situation, const Symptom& /*symptom*/) {
    const auto cuda = toolkit_in_use(situation);
    const auto* release = cuda ? situation.catalog.cuda_release(*cuda) : nullptr;
    return {{"newest", release == nullptr ? std::nullopt : release->newest_gcc}};
}

}  // namespace

std::vector<Detector> compiler_detectors() {
    constexpr std::string_view kOfATarget =
        "target_capability architecture number first last toolkit is_a_gpus newer_toolkit";
    return {
        {"missing-nvcc", "other_cuda", missing_nvcc},
        {"missing-xla-tools", "with_libraries", missing_xla_tools},
        {"nvcc-for-running", "", nvcc_for_running},
        {"toolkit-against-torch", "toolkit is_of_the_same_major near_toolkit", toolkit_against_torch},
        {"dropped-target", kOfATarget, target_beyond_toolkit<true>, refused_target},
        {"unknown-target", kOfATarget, target_beyond_toolkit<false>, refused_target},
        {"refused-compiler",
         "toolkit is_msvc compiler version path limits_file first last script newest major other other_cc other_cxx",
         refused_compiler, accepted_gcc}};
}

}  // namespace cuwhy::diagnose
