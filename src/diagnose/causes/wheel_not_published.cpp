#include "diagnose/cause.h"

namespace cuwhy::diagnose::causes {

Cause wheel_not_published() {
    return {
        .id = "wheel-not-published",
        .stage = Stage::packages,
        .title = msg("that version and variant never existed"),
        .meaning = msg("Each release is built for two or three CUDA versions only. The tag is not the version that "
                       "nvidia-smi or nvcc prints."),
        .signs = msg("\"No matching distribution found\", with a list of versions that lacks the one you asked for."),
        .cure = msg("Take one that exists. \"cuwhy pick torch --all\" lists them."),
    };
}

}  // namespace cuwhy::diagnose::causes
