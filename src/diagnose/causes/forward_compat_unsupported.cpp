#include "diagnose/context.h"

namespace cuwhy::diagnose::causes {
namespace {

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

Cause forward_compat_unsupported() {
    return {
        .id = "forward-compat-unsupported",
        .stage = Stage::driver,
        .explained_by = {"driver-version-mismatch"},
        .shown_by = {{"forward-compat", 88}},
        .title = msg("a compat library is used on a GPU that may not use it"),
        .meaning = msg("NVIDIA's cuda-compat package puts a newer libcuda over an older driver. It works only on "
                       "datacenter GPUs, and many container images include it."),
        .signs = msg("\"forward compatibility was attempted on non supported HW\" (error 804)."),
        .cure = msg("Take the compat folder off the library path, or update the driver."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
