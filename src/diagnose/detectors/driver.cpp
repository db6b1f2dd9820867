#include "base/path.h"
#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/detector.h"
#include "diagnose/evidence.h"
#include "diagnose/library_path.h"
#include "resolve/driver_choice.h"

/// Whether there is a GPU, and whether programs get the driver's own libcuda.
namespace cuwhy::diagnose {
namespace {

using Outcome = DriverCall::Outcome;

Value copy_value(const DriverLibrary& library) {
    return std::vector<Evidence>{{verbatim("libcuda"), verbatim(library.real_path), name_of(library.via)}};
}

/// There is no GPU on the bus, and a driver that is installed is barred from loading.
bool is_switched_off(const Situation& situation) {
    const Driver& driver = situation.facts.driver;
    const bool is_installed = driver.kernel.module_files || driver.libraries || !driver.kernel.blacklisted_by.empty();
    return situation.facts.gpus.is_absent() && !driver.kernel.blacklisted_in.empty() && is_installed;
}

Leads switched_off(const Situation& situation) { return Leads(is_switched_off(situation) ? 1 : 0); }

Leads empty_bus(const Situation& situation) {
    if (!situation.facts.gpus.is_absent() || is_switched_off(situation)) return {};
    return {Lead{{{"has_slurm", situation.facts.system.slurm}}}};
}

Leads container_lacks_gpu(const Situation& situation) {
    const Facts& facts = situation.facts;
    // A container sees the host's kernel, and so its module, even when it was given nothing of the driver.
    const bool has_device = facts.driver.kernel.has_a_gpus_node();
    const bool host_has_driver = facts.driver.kernel_module || facts.system.os.is(Os::wsl) || has_device;
    // One that is here, off the loader's path, has been handed in.
    const bool no_library = facts.driver.libcuda.outcome == Outcome::no_library && !facts.driver.libraries;
    const bool no_nodes =
        facts.driver.kernel.nodes.is_absent() && driver_failed(situation) && facts.driver.nvml.failed();
    // A file that is closed to this user has a cause of its own.
    const bool is_refused = was_refused_every_gpu(situation) && !resolve::is_held_back_by_its_limit(facts) &&
                            std::ranges::none_of(facts.driver.kernel.nodes.value_or(),
                                                 [](const DeviceNode& node) { return node.may_open.is(false); });
    if (!facts.system.container || !host_has_driver || (!no_library && !no_nodes && !is_refused)) return {};
    return {Lead{{{"has_device", has_device}, {"no_library", no_library}, {"no_nodes", no_nodes}}}};
}

Leads missing_driver(const Situation& situation) {
    const Facts& facts = situation.facts;
    const Driver& driver = facts.driver;
    const bool wsl = facts.system.os.is(Os::wsl);
    if (driver.supposed || situation.driver_works() || facts.system.jetson) return {};

    Lead lead{.gpu = facts.gpus ? resolve::DriverChoice::of(situation).lead : nullptr};
    if (lead.gpu == nullptr && facts.gpus) lead.gpu = &facts.gpus->front();
    lead.values = {{"holder", lead.gpu == nullptr ? "" : lead.gpu->kernel_driver}, {"library", driver.libcuda.library}};
    const auto lacking = [&](const char* what, Values more = {}) {
        lead.values.merge(more);
        lead.values.emplace("lacks", what);
        return Leads{lead};
    };
    const bool no_library = driver.libcuda.outcome == Outcome::no_library;
    const bool is_running = wsl || driver.kernel_module || driver.kernel.has_a_gpus_node();
    if (no_library && is_running && driver.libraries && loaded_driver_library(situation) == nullptr) {
        const auto& library = driver.libraries->front();
        return lacking("path", {{"copy", copy_value(library)}, {"folder", path::parent(library.path)}});
    }
    if (!facts.gpus && !wsl) return {};
    if (situation.kernel_told("firmware-missing").first != nullptr) return lacking("firmware");
    const bool no_module = !wsl && driver.kernel_module.is_absent() && driver.nvml.outcome != Outcome::answered &&
                           driver.libcuda.outcome != Outcome::timed_out &&
                           std::ranges::none_of(*facts.gpus, &Gpu::driven);
    if (!no_module) return no_library ? lacking("library") : Leads{};

    const KernelState& kernel = driver.kernel;
    std::vector<std::string> kernels;
    for (const auto& file : kernel.module_files.value_or()) add_once(kernels, file.kernel);
    return lacking("module", {{"holders", holders_evidence(situation)},
                              {"no_kernel_has_it", kernel.module_files.is_absent()},
                              {"kernels", includes(kernels, kernel.release) ? Value() : kernels},
                              {"running", kernel.release},
                              {"secure_boot", kernel.secure_boot.is(true) ? kernel.secure_boot.source() : ""}});
}

Values module_branch(const Situation& situation, const Symptom& symptom) {
    const Symptom* clue = symptom.value("module").empty() ? situation.saw("nvidia-module") : nullptr;
    const auto release = (clue == nullptr ? symptom : *clue).value("module_release");
    return {{"module_branch", std::string(before(release, "."))}};
}

/// The newest CUDA that the text names for the program, and the first driver that knows it.
Values stated_cuda(const Situation& situation, const Symptom& symptom) {
    auto cuda = situation.build.cuda;
    for (const auto& toolkit : situation.facts.toolkits) cuda = std::max(cuda, toolkit.version.value());
    if (const auto asked = Version::parse_plain(symptom.value("needs"))) cuda = asked;
    const auto* branch = cuda && cuda > situation.driver.cuda ? situation.catalog.first_branch_for(*cuda) : nullptr;
    if (branch == nullptr) return {};
    const bool is_same_major = situation.driver.cuda && (*situation.driver.cuda)[0] == (*cuda)[0];
    return {{"stated_cuda", cuda}, {"stated_branch", branch->number}, {"is_same_major", is_same_major}};
}

Leads mismatched_libcuda(const Situation& situation) {
    const Driver& driver = situation.facts.driver;
    const DriverLibrary* loaded = loaded_driver_library(situation);
    const auto version = loaded == nullptr ? std::nullopt : loaded->version();
    if (!version || situation.driver_works()) return {};
    if (situation.facts.system.os.is(Os::wsl)) {
        // WSL's libcuda comes from Windows. A Linux driver's cannot reach the GPU there.
        const auto is_from_windows = [](const DriverLibrary& one) {
            return one.real_path.starts_with("/usr/lib/wsl/");
        };
        if (is_from_windows(*loaded) || std::ranges::none_of(*driver.libraries, is_from_windows)) return {};
        return {Lead{{{"copy", copy_value(*loaded)}}}};
    }
    // A newer compat copy is meant to differ.
    if (!driver.kernel_module || *version == *driver.kernel_module ||
        (loaded->is_compat() && *version > *driver.kernel_module))
        return {};
    const auto right = std::ranges::find(*driver.libraries, driver.kernel_module.value(), &DriverLibrary::version);
    const bool has_right_copy = right != driver.libraries->end();
    return {Lead{{{"copy", copy_value(*loaded)},
                  {"library", *version},
                  {"module", *driver.kernel_module},
                  {"module_source", driver.kernel_module.source()},
                  {"file", has_right_copy ? right->real_path : ""},
                  {"folder", has_right_copy ? path::parent(right->path) : ""}}}};
}

Leads refused_compat_libcuda(const Situation& situation) {
    const Driver& driver = situation.facts.driver;
    const DriverLibrary* loaded = loaded_driver_library(situation);
    if (loaded == nullptr || !loaded->is_compat() || situation.driver_works() || !situation.facts.gpus) return {};
    // Where the driver could not be asked, a consumer card is enough to tell.
    const bool is_consumers = driver.kernel_module && loaded->version() > *driver.kernel_module &&
                              contains(situation.facts.gpus->front().name, "GeForce");
    if (situation.saw("forward-compat") == nullptr && !is_consumers) return {};
    return {Lead{{{"copy", copy_value(*loaded)},
                  {"folder", driver.libraries->size() > 1 ? path::parent((*driver.libraries)[1].path) : ""}}}};
}

Leads stub_libcuda(const Situation& situation) {
    constexpr int kStubLibrary = 34;
    const DriverLibrary* loaded = loaded_driver_library(situation);
    if (loaded == nullptr || situation.driver_works() ||
        (!loaded->is_stub() && situation.facts.driver.libcuda.code != kStubLibrary))
        return {};
    return {Lead{{{"copy", copy_value(*loaded)}, {"file", loaded->path}, {"folder", path::parent(loaded->path)}}}};
}

}  // namespace

std::vector<Detector> driver_detectors() {
    return {{"switched-off", "", switched_off},
            {"empty-bus", "has_slurm", empty_bus},
            {"container-lacks-gpu", "has_device no_library no_nodes", container_lacks_gpu},
            {"missing-driver", "lacks holder library copy folder holders no_kernel_has_it kernels running secure_boot",
             missing_driver},
            {"module-branch", "module_branch", nullptr, module_branch},
            {"stated-cuda", "stated_cuda stated_branch is_same_major", nullptr, stated_cuda},
            {"mismatched-libcuda", "copy library module module_source file folder", mismatched_libcuda},
            {"refused-compat-libcuda", "copy folder", refused_compat_libcuda},
            {"stub-libcuda", "copy file folder", stub_libcuda}};
}

}  // namespace cuwhy::diagnose
