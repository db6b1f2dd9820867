#include <cmath>

#include "base/text.h"
#include "diagnose/commands.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "diagnose/program_bugs.h"

namespace cuwhy::diagnose::causes::out_of_memory {
namespace {

/// `224.00 MiB`, in GiB.
std::optional<double> gibibytes(const std::string& text) {
    const auto number = std::string(leading_number(text));
    if (number.empty() || number.size() > 20) return std::nullopt;
    double size = std::stod(number) * 1024;
    for (const auto* unit : {"TiB", "GiB", "MiB", "KiB"}) {
        if (text.ends_with(unit)) break;
        size /= 1024;
    }
    return size;
}

std::string rounded(double size) {
    const auto tenths = std::lround(size * 10);
    return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10);
}

Fix use_less(const Situation& situation, const Symptom& symptom) {
    if (symptom.value("printed_by") == "vllm")
        return {
            .summary = msg("lower --max-model-len, or take a smaller or quantised model"),
            .remarks = {msg(
                "--gpu-memory-utilization sets the share that vLLM takes. nvidia-smi shows what else is on the GPU.")}};
    const bool takes_it_all = situation.torch == nullptr && symptom.id == "handle-failed";
    if (takes_it_all && package_like(situation, "tensorflow") != nullptr && package_like(situation, "jax") == nullptr) {
        return {.summary = msg("keep TensorFlow from taking all the memory at its start"),
                .commands = {{Command::Kind::set, {"TF_FORCE_GPU_ALLOW_GROWTH", "true"}}},
                .remarks = {msg("Also close other programs that use the GPU. nvidia-smi lists them.")}};
    }
    if (situation.torch == nullptr && package_like(situation, "jax") != nullptr) {
        return {.summary = msg("keep JAX from taking most of the memory at its start, and use smaller arrays"),
                .commands = {{Command::Kind::set, {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"}}}};
    }
    return {.summary = msg("use less memory: a smaller batch, shorter inputs, or a smaller or quantised model"),
            .remarks = {msg("nvidia-smi shows whether other programs hold some of it.")}};
}

/// PyTorch's numbers tell three cases apart.
void read_numbers(const Symptom& symptom, Finding& finding) {
    const auto size = [&](const char* name) { return gibibytes(symptom.value(name)); };
    const auto tried = size("tried");
    const auto total = size("total");
    const auto allocated = size("allocated");
    if (!tried || !total) return;
    const double unused = size("unused").value_or(std::max(0.0, size("reserved").value_or(0) - allocated.value_or(0)));
    const double others = allocated && size("free") ? *total - *size("free") - *allocated - unused : 0;
    const std::vector<Argument> sizes{{"tried", symptom.value("tried")},
                                      {"total", symptom.value("total")},
                                      {"others", rounded(others)},
                                      {"unused", rounded(unused)}};
    // CUDA itself takes up to a gigabyte and a half.
    constexpr double kOwnOverhead = 1.5;
    if (*tried > *total) {
        finding.summary = msg("one tensor of {tried} was asked for, and the whole GPU has {total}", sizes);
        finding.fix = Fix{
            .summary = msg("make that tensor smaller"),
            .remarks = {msg("Look at its shape: a long sequence, a large image, or a broadcast that was not meant.")}};
    } else if (others > std::max({kOwnOverhead, *total / 4, *tried})) {
        finding.summary = msg("other programs hold about {others} GiB of the GPU's {total}", sizes);
        finding.fix = Fix{.summary = msg("close them, or choose another GPU with CUDA_VISIBLE_DEVICES"),
                          .commands = {Command::of({"nvidia-smi"})},
                          .remarks = {msg("That lists them. An old notebook kernel is a common one.")}};
    } else if (unused > std::max(*tried, *total / 10)) {
        finding.summary =
            msg("the GPU's memory is in pieces: {unused} GiB is unused, but not {tried} in one place", sizes);
        finding.fix = Fix{
            .summary = msg("let PyTorch use the pieces"),
            .commands = {{Command::Kind::set,
                          {"PYTORCH_CUDA_ALLOC_CONF",
                           symptom.value("unused").empty() ? "max_split_size_mb:128" : "expandable_segments:True"}}},
            .remarks = {msg("If that is not enough, use a smaller batch.")}};
    } else {
        finding.summary = msg("the program needs more memory than the GPU's {total}", sizes);
    }
}

bool is_nearly_full(const Gpu& gpu) {
    return gpu.use.total_memory > 0 && gpu.use.used_memory > *gpu.use.total_memory / 10 * 9;
}

Findings detect(const Situation& situation) {
    // A program's own message has better numbers.
    if (situation.gpus.empty() || situation.saw("out-of-memory") != nullptr) return {};
    const Gpu& first = situation.gpus.front().gpu;
    if (!is_nearly_full(first) || first.use.mig_instances) return {};
    Finding finding{
        .severity = Severity::warning,
        .certainty = Certainty::likely,
        .summary = msg("running programs hold nearly all the memory of your {gpu}", {{"gpu", gpu_name(first)}}),
        .evidence = {gpu_evidence(situation, first),
                     {msg("Memory"),
                      msg("{used} of {total} MiB in use",
                          {{"used", first.use.used_memory}, {"total", first.use.total_memory.value_or(0)}}),
                      situation.facts.driver.nvml.library}},
        .explanation = {msg("Nothing is broken, but one more program would probably run out of memory.")},
        .fix = Fix{.summary = msg("see which programs they are, and close those that are not needed"),
                   .commands = {Command::of({"nvidia-smi"})}}};
    if (auto elsewhere = show_free_gpus(situation, is_nearly_full)) finding.fix = std::move(elsewhere);
    return {finding};
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const bool is_handle = symptom.id != "out-of-memory";
    if (is_handle && contains(symptom.text, "INTERNAL_ERROR")) finding.odds = 70;
    if (!symptom.value("tried").empty()) finding.odds = 96;
    // TensorFlow asks for less and less until it gets some.
    if (contains(symptom.text, "failed to allocate") && contains(symptom.text, "from device") &&
        situation.saw("says-it-works") != nullptr)
        finding.odds = 0;
    finding.summary =
        is_handle ? msg("the GPU has no memory left for cuBLAS or cuDNN to start") : msg("the GPU's memory ran out");
    finding.explanation = {is_handle ? Message{} : msg("Your CUDA set-up is fine. Do not reinstall anything.")};
    finding.fix = use_less(situation, symptom);
    show_own_frame(situation, {symptom.id}, finding);
    read_numbers(symptom, finding);
}

}  // namespace

Cause cause() {
    return {
        .id = "out-of-memory",
        .stage = Stage::program,
        .shown_by = {{"out-of-memory", 90},
                     {"handle-failed", 55},
                     {"library-call-failed", 28},
                     {"one-device-fails", 0}},
        .title = msg("the GPU's memory ran out"),
        .meaning = msg("The model and its batch are too large, other programs hold the memory, or it is split into "
                       "pieces that are too small. cuBLAS and cuDNN report it as a failure to start."),
        .signs = msg("\"CUDA out of memory\", CUBLAS_STATUS_ALLOC_FAILED, or \"Could not create cudnn handle\"."),
        .cure = msg("Use a smaller batch or model, and close other programs. \"cuwhy explain\" reads the numbers in "
                    "PyTorch's message, and says which it is."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::out_of_memory
