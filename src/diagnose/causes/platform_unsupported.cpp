#include "diagnose/build_findings.h"

namespace cuwhy::diagnose::causes {
namespace {

Findings detect(const Situation& situation) {
    if (!situation.facts.system.os.is(Os::macos)) return {};
    return {{.summary = msg("there is no CUDA for macOS"),
             .evidence = {{msg("System"), verbatim("macOS"), situation.facts.system.os.source()}},
             .fix = Fix{.summary = msg("use Apple's own GPU, or the CPU"),
                        .remarks = {msg("Write device=\"mps\" or device=\"cpu\" where the program says \"cuda\". The "
                                        "ordinary PyTorch from PyPI has both.")}}}};
}

}  // namespace

Cause platform_unsupported() {
    return {
        .id = "platform-unsupported",
        .stage = Stage::platform,
        .title = msg("no CUDA build exists for this system"),
        .meaning =
            msg("CUDA builds exist for Linux and Windows on x86-64, and for Linux on Arm. There are none for macOS."),
        .signs = msg("\"Torch not compiled with CUDA enabled\" on a Mac, or pip finds no build with a +cu tag."),
        .cure = msg("On a Mac, use the device \"mps\" or the CPU. Otherwise use a Linux or Windows machine with an "
                    "NVIDIA GPU."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes
