#include "diagnose/context.h"
#include "diagnose/symptoms.h"

namespace cuwhy::diagnose::causes::not_a_cuda_problem {
namespace {

Findings detect(const Situation& situation) {
    Findings findings;
    const auto note = [&](std::string_view id, Message summary, Message advice) {
        const Symptom* symptom = situation.saw(id);
        if (symptom == nullptr) return;
        findings.push_back({.severity = Severity::note,
                            .summary = std::move(summary),
                            .evidence = {symptom_evidence(*symptom)},
                            .explanation = {std::move(advice)},
                            .symptom = symptom->id,
                            .line = symptom->line});
    };
    note("not-cuda-shared-memory", msg("the shared memory (/dev/shm) is too small; this is not about the GPU"),
         msg("Start the container with --shm-size=8g, or use fewer DataLoader workers."));
    note("not-cuda-numpy", msg("NumPy 2 is too new for a package here; this is not about the GPU"),
         msg("Install \"numpy<2\", or a newer PyTorch: 2.3 on Linux, 2.4.1 on Windows."));
    note("not-cuda-devices", msg("the program mixes tensors of the CPU and the GPU; the set-up is fine"),
         msg("Move the model and every input with .to(device), and results back with .cpu()."));
    note("not-cuda-main-memory", msg("the machine's main memory ran out, not the GPU's"),
         msg("Use fewer DataLoader workers, or load less at once."));
    return findings;
}

}  // namespace

Cause cause() {
    return {
        .id = "not-a-cuda-problem",
        .title = msg("an error that is not about the CUDA set-up"),
        .meaning = msg("Some errors come up in GPU programs and have another reason: shared memory, NumPy, main "
                       "memory, or tensors on different devices."),
        .signs = msg("\"Bus error\" in a DataLoader, \"Numpy is not available\", or \"Expected all tensors to be on "
                     "the same device\"."),
        .cure = msg("Follow the note. Do not reinstall CUDA."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::not_a_cuda_problem
