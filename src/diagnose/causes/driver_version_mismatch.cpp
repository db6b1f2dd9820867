#include "base/path.h"
#include "diagnose/context.h"
#include "diagnose/library_path.h"

namespace cuwhy::diagnose::causes::driver_version_mismatch {
namespace {

Fix restart() {
    return {.summary = msg("restart the machine"),
            .remarks = {
                msg("If it stays, the update was left half done: install the driver again, from one source only.")}};
}

/// WSL's libcuda comes from Windows. A Linux driver's cannot reach the GPU there.
Findings under_wsl(const Situation& situation, const DriverLibrary& loaded) {
    const auto is_from_windows = [](const DriverLibrary& library) {
        return library.real_path.starts_with("/usr/lib/wsl/");
    };
    if (!loaded.version() || is_from_windows(loaded) ||
        std::ranges::none_of(*situation.facts.driver.libraries, is_from_windows))
        return {};
    auto fix = put_on_path(msg("put WSL's own driver folder first on the library path"), {"/usr/lib/wsl/lib"});
    fix.remarks.push_back(msg("Better still, remove the Linux driver's packages. WSL needs none."));
    return {{.summary = msg("the libcuda of a Linux driver is loaded in place of the one from Windows"),
             .evidence = {driver_library_evidence(loaded)},
             .fix = fix}};
}

Findings detect(const Situation& situation) {
    const Driver& driver = situation.facts.driver;
    const DriverLibrary* loaded = loaded_driver_library(situation);
    if (loaded == nullptr || situation.driver_works()) return {};
    if (situation.facts.system.os.is(Os::wsl)) return under_wsl(situation, *loaded);
    const auto version = loaded->version();
    // A newer compat copy is meant to differ.
    if (!version || !driver.kernel_module || *version == *driver.kernel_module ||
        (loaded->is_compat() && *version > *driver.kernel_module))
        return {};
    Finding finding{
        .summary = msg("the driver's kernel module is {module}, and its libcuda is {library}",
                       {{"module", driver.kernel_module->text()}, {"library", version->text()}}),
        .evidence = {{msg("Kernel"), verbatim(driver.kernel_module->text()), driver.kernel_module.source()},
                     driver_library_evidence(*loaded)},
        .explanation = {msg("The two must be exactly the same. The toolkit and the framework play no part.")},
        .fix = restart()};
    const auto right = std::ranges::find(*driver.libraries, driver.kernel_module.value(), &DriverLibrary::version);
    if (right != driver.libraries->end()) {
        finding.evidence.push_back({{}, msg("hides {file}", {{"file", right->real_path}}), ""});
        finding.fix = pass_over(situation, *loaded)
                          .value_or(put_on_path(msg("put the right copy first"), {path::parent(right->path)}));
    } else if (situation.facts.system.container) {
        finding.fix =
            Fix{.summary = msg("remove the driver's packages from the image: the libraries must come from the host")};
    }
    return {finding};
}

void interpret(const Situation& situation, const Symptom& /*symptom*/, Finding& finding) {
    finding.summary = msg("the driver's kernel module and its libraries are of different versions");
    show_machine(situation, finding);
    finding.explanation = {
        msg("Usually the driver was updated, and the old module is still running. The toolkit and the framework play "
            "no part.")};
    finding.fix = restart();
    if (situation.facts.system.container || situation.saw("compat-path") != nullptr) {
        finding.fix->remarks.push_back(
            msg("In a container, the image may have its own libcuda, in /usr/local/cuda/compat. Take that off the "
                "library path."));
    }
}

}  // namespace

Cause cause() {
    return {
        .id = "driver-version-mismatch",
        .stage = Stage::driver,
        .shown_by = {{"driver-mismatch", 93},
                     {"no-device", 0},
                     {"driver-not-running", 0},
                     {"forward-compat", 0},
                     {"unknown-at-start", 0}},
        .title = msg("the driver's two halves differ"),
        .meaning = msg("The driver is a kernel module and a set of libraries, which must have exactly the same "
                       "version. An update replaces the libraries at once, and the module only at the next start."),
        .signs = msg("\"Failed to initialize NVML: Driver/library version mismatch\", or \"unsupported display driver "
                     "/ cuda driver combination\" (error 803)."),
        .cure = msg("Restart the machine. If it stays, finish the update, or remove the second driver."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::driver_version_mismatch
