#include "gather/process/process.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "gather/linking/linking.h"
#include "gather/linking/program.h"
#include "gather/machine/system.h"
#include "gather/process/proc.h"
#include "gather/python/installation.h"
#include "gather/python/named.h"
#include "gather/pythons.h"
#include "loader/process.h"

namespace cuwhy::gather {
namespace {

/// A script's shell only waits for the program that it has started.
Proc behind_launchers(const Host& host, Proc proc, const std::vector<int>& descendants) {
    const auto is_a_launcher = [](const Proc& one) {
        return includes(
            std::array{"sh", "bash", "dash", "zsh", "fish", "uv", "sudo", "timeout", "tini", "tee", "sleep"},
            path::filename(one.executable));
    };
    if (!is_a_launcher(proc)) return proc;
    for (const int id : descendants) {
        if (auto started = read_proc(host, id); started && !is_a_launcher(*started)) return std::move(*started);
    }
    return proc;
}

/// The kernel names the file that runs, which for a venv is its base's.
std::optional<std::string> interpreter_of_proc(const Host& view, const Proc& proc) {
    std::optional<std::string> likely;
    for (const auto& program : view.programs(proc.started_as)) {
        if (!likely && view.real_path(program) == proc.executable && is_interpreter(view, program)) likely = program;
    }
    if (likely && (path::is_absolute(proc.started_as) || *likely != proc.executable)) return likely;
    if (!is_interpreter(view, proc.executable)) return std::nullopt;
    // It has changed its title or its folder, so only the modules that it has loaded can tell.
    const auto module =
        std::ranges::find_if(proc.libraries, [](const auto& one) { return contains(one, "-packages/"); });
    if (module == proc.libraries.end()) return proc.executable;
    return interpreter_of_site(view, std::string(before(*module, "-packages/")) + "-packages", proc.executable)
        .value_or(proc.executable);
}

/// A program can load a library in ways that its files do not show. What it has loaded, it has.
void take_as_loaded(const Host& view, const std::vector<std::string>& libraries, Facts& facts) {
    bool has_changed = false;
    for (auto& plan : facts.linking.plans) {
        auto unforeseen = libraries;
        loader::RecordedFiles recorded(facts.linking);
        for (const auto& load : loader::follow(plan, facts.linking.setup, facts.variables, recorded)) {
            if (load.was_found()) std::erase(unforeseen, view.real_path(load.trail.back().path).value_or(""));
        }
        std::vector<LoadStep> steps;
        for (const auto& library : unforeseen) {
            if (!facts.python || !cuda_part_of(path::filename(library)).empty())
                steps.push_back({.choices = {library}, .need = Need::nothing});
        }
        plan.steps.insert(plan.steps.begin(), steps.begin(), steps.end());
        has_changed = has_changed || !steps.empty();
    }
    if (!has_changed) return;
    LinkingReader(view, facts).finish();
    if (!facts.python) read_program(view, facts);
}

/// The libcuda that cuwhy's own variables lead to, where the process has that file and not those variables.
Fact<std::vector<DriverLibrary>> library_off_its_path(const Host& host, const Host& view, const System& system) {
    Facts own{.system = system, .variables = {{"LD_LIBRARY_PATH", host.variable("LD_LIBRARY_PATH").value_or("")}}};
    LinkingReader(host, own).finish();
    const auto& libraries = own.driver.libraries;
    if (!libraries || !view.exists(libraries->front().path)) return Fact<std::vector<DriverLibrary>>::absent();
    return {{{libraries->front().path, libraries->front().real_path}}, libraries.source()};
}

/// The driver was asked from here, and a container or a service may not reach it as cuwhy does.
void keep_to_its_driver(const Host& host, const Host& view, const Proc& proc, Facts& facts) {
    using Outcome = DriverCall::Outcome;
    constexpr int kNoDevice = 100;
    forget_askers_devices(host, facts);
    Driver& driver = facts.driver;
    const auto is_libcuda = [](const std::string& file) { return path::filename(file).starts_with("libcuda.so"); };
    const bool is_off_path =
        driver.libraries ? driver.libraries->front().via == Via::path : driver.libraries.is_absent();
    const bool lacks_library = is_off_path && proc.variables && std::ranges::none_of(proc.libraries, is_libcuda) &&
                               !facts.system.os.is(Os::wsl);
    if (driver.libraries.is_absent())
        driver.libraries =
            lacks_library ? library_off_its_path(host, view, facts.system) : decltype(driver.libraries){};
    if (!lacks_library && driver.libcuda.outcome == Outcome::no_library) driver.libcuda = driver.nvml = {};
    const bool lacks_devices = !host.entries("/dev", "nvidia").empty() && view.entries("/dev", "nvidia").empty();
    if (!lacks_library && !lacks_devices) return;
    driver.libcuda = {.outcome = lacks_library ? Outcome::no_library : Outcome::refused,
                      .function = lacks_library ? "dlopen" : "cuInit",
                      .code = lacks_library ? 0 : kNoDevice,
                      .library = library_of(DriverApi::cuda, false)};
    driver.nvml = {};
    // It has answered, so it is loaded, whatever a container shows of it.
    if (driver.version) driver.kernel_module.fill_from(driver.version);
    if (!facts.gpus) return;
    for (auto& gpu : *facts.gpus) {
        gpu.ordinal.reset();
        gpu.driven = false;
    }
}

/// The process that holds a GPU is not in its own way.
void leave_out_own_use(Facts& facts) {
    if (!facts.gpus) return;
    for (auto& gpu : *facts.gpus) gpu.use = {.mig_instances = gpu.use.mig_instances};
}

Facts read_machine_of(const Host& host, const catalog::Catalog& catalog, const Proc& proc, MachineRequest request) {
    const auto tree = proc.root.empty() ? nullptr : linux_tree_host(host, proc.root);
    const auto variable = [&](const std::string& name) {
        const auto& variables = proc.variables.value_or();
        return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
    };
    const auto view = program_host(host, tree ? *tree : host, variable, proc.working_folder);
    request.python = {.found = interpreter_of_proc(*view, proc), .wants_neighbours = false};
    request.want_python = request.python.found.has_value();
    if (!request.want_python && view->open(proc.executable)) request.program = proc.executable;

    Facts facts = read_machine(*view, catalog, request);
    take_as_loaded(*view, proc.libraries, facts);
    if (request.want_gpus) keep_to_its_driver(host, *view, proc, facts);
    // These two were cuwhy's own.
    facts.system.address_limit.reset();
    if (tree) facts.system.glibc = read_system(*tree).glibc;

    facts.linking.variables_known = static_cast<bool>(proc.variables);
    if (!proc.variables) facts.unread.push_back({"variables", proc.variables.why()});
    if (!request.want_python && !request.program)
        facts.packages = Fact<std::vector<Package>>::unknown(
            trouble_with(proc.executable, msg("its file is gone or may not be read")));
    return facts;
}

}  // namespace

ProcessFacts read_process(const Host& host, const catalog::Catalog& catalog, int id, MachineRequest request) {
    if (host.is_windows() || !host.is_folder("/proc/self"))
        throw InputError(
            msg("--pid works on Linux and WSL only. Here, name the program's Python with --python, or its "
                "file with --program"));
    const auto named = read_proc(host, id);
    if (named.is_absent()) throw InputError(msg("--pid: there is no running process {pid}", {{"pid", id}}));
    if (!named) {
        const auto why = msg("{why}. Run cuwhy as the user of that process, or with sudo", {{"why", named.why()}});
        return {{.id = id}, {.unread = {{"process", why}}}};
    }

    const auto descendants = descendants_of(host, id);
    Proc proc = behind_launchers(host, *named, descendants);
    RunningProcess process{.id = id, .name = proc.name, .was_read = true, .uses_gpu = holds_a_gpu(host, id)};
    // A server often computes in a process that it has started.
    for (const int other : descendants) {
        if (process.uses_gpu.is(true) || !holds_a_gpu(host, other).is(true)) continue;
        process.uses_gpu = {true, ""};
        process.holder = other;
        const auto holder = read_proc(host, other);
        for (const auto& library : holder.value_or().libraries) add_once(proc.libraries, library);
    }

    Facts facts = read_machine_of(host, catalog, proc, std::move(request));
    if (process.uses_gpu.is(true)) leave_out_own_use(facts);
    if (!process.uses_gpu.why().empty()) facts.unread.push_back({"process", process.uses_gpu.why()});
    process.is_in_container = !proc.root.empty() && facts.system.container;
    return {std::move(process), std::move(facts)};
}

}  // namespace cuwhy::gather
