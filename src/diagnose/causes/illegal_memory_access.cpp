#include "diagnose/context.h"
#include "diagnose/program_bugs.h"

namespace cuwhy::diagnose::causes::illegal_memory_access {
namespace {

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    finding.summary = symptom.extension.empty()
                          ? msg("a kernel touched memory that it does not own")
                          : msg("a kernel touched memory that it does not own, perhaps in {package}",
                                {{"package", symptom.extension}});
    show_own_frame(situation, {symptom.id}, finding);
    finding.explanation = {
        msg("That is a bug in the program or in one of its libraries, such as an index out of range or a tensor on "
            "another GPU. Your CUDA set-up is fine: the GPU ran the code."),
        msg("The GPU works behind the program's back, so the traceback may show a later line than the guilty one.")};
    finding.fix = Fix{.summary = msg("run it again with each kernel awaited, so that the traceback is true"),
                      .commands = {run_again(situation, "--sync")},
                      .remarks = {msg("If the line is inside a library, update that library, and try a smaller batch. "
                                      "NVIDIA's compute-sanitizer names the kernel.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "illegal-memory-access",
        .stage = Stage::program,
        .explained_by = {"device-side-assert"},
        .shown_by = {{"illegal-access", 88},
                     {"launch-failure", 50},
                     {"library-call-failed", 20},
                     {"unknown-error", 15}},
        .spoils_the_process = true,
        .title = msg("a kernel touched memory that it does not own"),
        .meaning = msg("It is the GPU's segmentation fault: a bug in a kernel or in what it was given. It is reported "
                       "later, by some other call."),
        .signs = msg("\"an illegal memory access was encountered\" (error 700), \"misaligned address\", or "
                     "\"unspecified launch failure\"."),
        .cure = msg("Find the true line with \"cuwhy run --sync\". Then check the indices and the devices there, or "
                    "update the library that it is in."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::illegal_memory_access
