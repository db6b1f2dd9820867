#include "diagnose/context.h"

namespace cuwhy::diagnose::causes {
namespace {

void interpret(const Situation& situation, const Symptom& /*symptom*/, Finding& finding) {
    finding.summary = msg("the driver's kernel module and its libraries are of different versions");
    show_machine(situation, finding);
    finding.explanation = {
        msg("Usually the driver was updated, and the old module is still running. The toolkit and the framework play "
            "no part.")};
    finding.fix =
        Fix{.summary = msg("restart the machine"),
            .remarks = {
                msg("If it stays, the update was left half done: install the driver again, from one source only.")}};
    if (situation.facts.system.container || situation.saw("compat-path") != nullptr) {
        finding.fix->remarks.push_back(
            msg("In a container, the image may have its own libcuda, in /usr/local/cuda/compat. Take that off the "
                "library path."));
    }
}

}  // namespace

Cause driver_version_mismatch() {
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
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
