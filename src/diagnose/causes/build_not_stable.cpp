#include "diagnose/cause.h"

namespace cuwhy::diagnose::causes::build_not_stable {

Cause cause() {
    return {
        .id = "build-not-stable",
        .title = msg("the build is experimental or unannounced"),
        .meaning = msg("PyTorch's index has some builds that are labelled experimental, and some that no release note "
                       "mentions. They get less testing."),
        .signs = msg("\"cuwhy pick\" passes over a newer build that would fit."),
        .cure = msg("Nothing is wrong. To take such a build, name it in full: cuwhy pick torch==2.13.0+cu129"),
    };
}

}  // namespace cuwhy::diagnose::causes::build_not_stable
