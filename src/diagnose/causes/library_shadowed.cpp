#include "base/text.h"
#include "diagnose/context.h"

namespace cuwhy::diagnose::causes {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    // Without a path to blame, the packages themselves may be of different sets.
    if (situation.saw("library-path") != nullptr && symptom.id == "wrong-library") finding.odds = 88;
    finding.summary = msg("another copy of a CUDA library is loaded before the right one");
    finding.explanation = {
        msg("The framework brings its own libraries, but an older copy on the library path is found first.")};
    if (situation.facts.system.os.is(Os::windows)) {
        finding.fix = Fix{.summary = msg("take other CUDA and cuDNN folders off PATH, and start the program again"),
                          .remarks = {msg("\"where cudnn*.dll\" in cmd lists the copies. Importing torch before other "
                                          "GPU packages can also help.")}};
        return;
    }
    finding.fix =
        Fix{.summary = msg("start the program without the library path"),
            .commands = {{Command::Kind::unset, {"LD_LIBRARY_PATH"}}},
            .remarks = {msg("If that works, take the CUDA folders off LD_LIBRARY_PATH in your start-up file. If not, "
                            "another package has changed the nvidia-* packages: install the framework again.")}};
    if (contains(symptom.text, "Loaded runtime CuDNN"))
        finding.fix->remarks.push_back(
            msg("Where cuDNN was installed by hand, install at least the version that the message names."));
}

}  // namespace

Cause library_shadowed() {
    return {
        .id = "library-shadowed",
        .stage = Stage::libraries,
        .shown_by = {{"wrong-library", 78}, {"handle-failed", 22}, {"library-call-failed", 15}},
        .title = msg("the wrong copy of a library is loaded"),
        .meaning = msg("There are two copies of a CUDA library, and the loader takes the older one, usually from a "
                       "toolkit on LD_LIBRARY_PATH."),
        .signs = msg("\"undefined symbol: __nvJitLink...\", \"cuDNN version incompatibility\", or \"Loaded runtime "
                     "CuDNN library ... but source was compiled with\"."),
        .cure = msg("Take the toolkit off LD_LIBRARY_PATH. Wheels do not need it."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
