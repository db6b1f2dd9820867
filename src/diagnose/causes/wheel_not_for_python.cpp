#include "diagnose/cause.h"

namespace cuwhy::diagnose::causes {

Cause wheel_not_for_python() {
    return {
        .id = "wheel-not-for-python",
        .stage = Stage::packages,
        .title = msg("the release has no file for this Python"),
        .meaning = msg("Each release is built for a few Python versions, for 64-bit systems, and for a glibc that is "
                       "new enough. pip does not see the other files."),
        .signs =
            msg("\"Could not find a version that satisfies the requirement\", often with \"(from versions: none)\"."),
        .cure = msg("Make a new environment with a Python that the release has, or take another release."),
    };
}

}  // namespace cuwhy::diagnose::causes
