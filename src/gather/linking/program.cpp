#include "gather/linking/program.h"

#include <tuple>

#include "base/path.h"
#include "base/text.h"
#include "binary/dynamic.h"
#include "binary/module.h"
#include "binary/pe.h"
#include "files/code.h"
#include "gather/linking/dll.h"
#include "loader/process.h"

namespace cuwhy::gather {
namespace {

bool is_executable(const Host& host, const std::string& path, const Facts& facts) {
    const auto answer = read_binary(host, path, [&](ByteSource& file) -> Fact<bool> {
        const auto refuse = [&](Message why) { return Fact<bool>::unknown(trouble_with(path, std::move(why))); };
        if (file.read_up_to({0, 2}) == "#!") return refuse(msg("it is a script. Name the program that it starts"));
        if (host.is_windows()) {
            if (!binary::is_pe(file)) return refuse(msg("it is not a Windows program or DLL"));
            if (binary::pe_machine(file) != binary::PeMachine::amd64)
                return refuse(msg("it is made for another kind of processor"));
            std::ignore = binary::pe_imports(file);
            return {lower(path).ends_with(".exe"), path};
        }
        if (binary::format_of(file) != binary::Format::elf) return refuse(msg("it is not a Linux program or library"));
        const bool is_arm =
            binary::DynamicElf::machine_of(file) && binary::Elf(file).machine() == binary::Elf::Machine::aarch64;
        if (!binary::DynamicElf::machine_of(file) || (facts.system.arch && is_arm != facts.system.arch.is("aarch64")))
            return refuse(msg("it is made for another kind of processor"));
        const binary::DynamicElf elf(file);
        // The loader's search would take a damaged list of libraries for an empty one.
        std::ignore = elf.needed();
        return {elf.is_program(), path};
    });
    if (answer.is_absent()) throw InputError(msg("--program: there is no file {path}", {{"path", path}}));
    if (answer.is_unknown()) throw InputError(answer.why());
    return *answer;
}

}  // namespace

void plan_program(const Host& host, const std::string& name, Facts& facts) {
    const auto on_path = host.exists(host.absolute(name)) ? std::vector<std::string>{} : host.programs(name);
    const auto path = on_path.empty() ? path::join(host.working_folder(), name) : on_path.front();
    LoadPlan plan{.package = path::filename(path), .judges_all = !host.is_windows() || has_system_dlls(host)};
    if (is_executable(host, path, facts)) {
        // $ORIGIN of a program is where its links lead.
        plan.program = host.real_path(path).value_or(path);
        // llama.cpp can be built to look for its CUDA part as it starts, and to go on without it.
        const auto backend =
            path::join(path::parent(plan.program), host.is_windows() ? "ggml-cuda.dll" : "libggml-cuda.so");
        if (host.exists(backend)) plan.steps.push_back({.choices = {backend}, .need = Need::gpu, .uses_path = true});
    } else {
        plan.steps.push_back({.choices = {path}, .uses_path = true});
    }
    facts.linking.plans = {std::move(plan)};
}

void read_program(const Host& host, Facts& facts) {
    const LoadPlan& plan = facts.linking.plans.front();
    Package package{.name = plan.package, .framework = Framework::program};
    std::vector<std::string> files;
    if (!plan.program.empty()) files.push_back(plan.program);
    loader::RecordedFiles recorded(facts.linking);
    for (const auto& load : loader::follow(plan, facts.linking.setup, facts.variables, recorded)) {
        const auto name = path::filename(load.name);
        const bool is_nvidias = !cuda_part_of(name).empty() || name.starts_with("libcuda.so") ||
                                name.starts_with("libnvidia-") || lower(name) == "nvcuda.dll";
        if (is_nvidias) package.backend.fill_from({Backend::cuda, load.asker});
        package.cuda.fill_from(files::cuda_of_runtime({name}, load.asker));
        if (!is_nvidias && load.result == loader::Load::Result::loaded) files.push_back(load.trail.back().path);
    }
    // A program chooses among its kernels, so only "none fits" counts against it.
    CodeSet targets;
    for (const auto& file : files) {
        const auto has_code =
            read_binary(host, file, [](ByteSource& source) { return Fact(binary::Module(source).has_gpu_code(), ""); });
        if (!has_code.is(true)) continue;
        const auto code = files::read_runnable_code(host, file);
        if (code.is_unknown()) package.targets = Fact<CodeSet>::unknown(code.why());
        for (const auto& target : targets_in_any_part(code.value_or())) add_once(targets, target);
        if (!targets.empty())
            package.backend = {Backend::cuda,
                               package.targets.source().empty() ? path::normal(file) : package.targets.source()};
        if (!targets.empty() && package.targets.why().empty()) package.targets = {targets, package.backend.source()};
    }
    if (package.targets) std::ranges::sort(*package.targets);
    facts.packages = {{std::move(package)}, ""};
}

}  // namespace cuwhy::gather
