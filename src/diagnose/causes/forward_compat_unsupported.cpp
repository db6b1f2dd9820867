#include "base/path.h"
#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/library_path.h"

namespace cuwhy::diagnose::causes::forward_compat_unsupported {
namespace {

Findings detect(const Situation& situation) {
    const DriverLibrary* loaded = loaded_driver_library(situation);
    if (loaded == nullptr || !loaded->is_compat() || situation.driver_works() || !situation.facts.gpus) return {};
    const Driver& driver = situation.facts.driver;
    // Where the driver could not be asked, a consumer card is enough to tell.
    const bool is_consumers = driver.kernel_module && loaded->version() > *driver.kernel_module &&
                              contains(situation.facts.gpus->front().name, "GeForce");
    if (situation.saw("forward-compat") == nullptr && !is_consumers) return {};
    Finding finding{.summary = msg("a newer libcuda is loaded over an older driver, and this GPU does not allow that"),
                    .evidence = {driver_library_evidence(*loaded)},
                    .explanation = {msg("Only datacenter GPUs may use such a \"compat\" copy.")},
                    .fix = pass_over(situation, *loaded)};
    show_machine(situation, finding);
    if (!finding.fix && driver.libraries->size() > 1)
        finding.fix =
            put_on_path(msg("put the driver's own libcuda first"), {path::parent((*driver.libraries)[1].path)});
    if (!finding.fix) finding.fix = Fix{.summary = msg("remove the package cuda-compat, or take an image without it")};
    return {finding};
}

void interpret(const Situation& situation, const Symptom& /*symptom*/, Finding& finding) {
    finding.summary = msg("a newer libcuda is loaded over an older driver, and this GPU does not allow that");
    show_machine(situation, finding);
    finding.explanation = {
        msg("Only datacenter GPUs may do so. The newer library is a \"compat\" copy from a container image or a "
            "toolkit, or is left from a driver update.")};
    finding.fix =
        Fix{.summary = msg("use the driver's own libcuda: take /usr/local/cuda/compat off the library path"),
            .remarks = {
                msg("In a container, delete that folder and run ldconfig; or use an image whose CUDA is no newer than "
                    "the one that nvidia-smi shows."),
                msg("If the driver was updated just now, restart the machine instead. A newer driver cures it too.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "forward-compat-unsupported",
        .stage = Stage::driver,
        .explained_by = {"driver-version-mismatch"},
        .shown_by = {{"forward-compat", 88}},
        .lies_at = Span{Layer::gpu, Layer::driver},
        .title = msg("a compat library is used on a GPU that may not use it"),
        .meaning = msg("NVIDIA's cuda-compat package puts a newer libcuda over an older driver. It works only on "
                       "datacenter GPUs, and many container images include it."),
        .signs = msg("\"forward compatibility was attempted on non supported HW\" (error 804)."),
        .cure = msg("Take the compat folder off the library path, or update the driver."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::forward_compat_unsupported
