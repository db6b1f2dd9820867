#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/program_bugs.h"

namespace cuwhy::diagnose::causes::device_side_assert {
namespace {

struct Check {
    std::vector<std::string_view> signs;
    Message what;
    Message hint;
};

/// PyTorch's assertions, by a part of their text or of the kernel's name.
std::optional<Check> check_in(const std::string& text) {
    const std::vector<Check> checks{
        {{"n_classes", "cur_target", "Target ", "Class values"},
         msg("a class label is out of range"),
         msg("Labels must go from 0 to the number of classes minus 1. Look for labels that start at 1, for -1 or 255, "
             "and for a last layer with too few outputs.")},
        {{"srcSelectDimSize", "embedding", "Embedding", "index out of range"},
         msg("an index is outside an embedding table"),
         msg("Look for a token that was added without resizing the embeddings, and for an input that is longer than "
             "the model's limit.")},
        {{"input_val", "target_val", "input >= 0.", "between 0 and 1"},
         msg("a probability is outside 0 to 1"),
         msg("BCELoss needs a sigmoid before it, or use BCEWithLogitsLoss. A NaN gives this error too.")},
        {{"probability tensor", "multinomial", "Multinomial", "val >= zero", "input[0] != 0"},
         msg("the probabilities to sample from have a NaN, an infinity or a negative value"),
         msg("Look for an overflow in half precision, and for a temperature of 0.")},
        {{"index_size", "gather", "scatter", "ind_dim_size", "indexValue", "out of bounds", "sizes[i]"},
         msg("an index is outside its tensor"),
         msg("Look at gather, scatter, one_hot and x[indices]: every index must be below the size of that "
             "dimension.")}};
    for (const auto& check : checks) {
        if (std::ranges::any_of(check.signs, [&](auto sign) { return contains(text, sign); })) return check;
    }
    return std::nullopt;
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const bool on_cpu = symptom.id == "cpu-range-error";
    if (on_cpu && !situation.facts.ran_on_cpu) finding.odds = 0;
    if (symptom.id == "handle-failed" || symptom.id == "library-call-failed") {
        finding.summary = msg("an earlier kernel may have failed a check, such as an index out of range");
    } else {
        const auto check = check_in(symptom.value("condition") + " " + symptom.text);
        finding.summary = check ? msg("the program has a bug: {what}", {{"what", check->what}})
                                : msg("the program has a bug: an index, a label or a probability is out of range");
        if (check) finding.explanation.push_back(check->hint);
    }
    show_own_frame(situation, {"device-assert", "cpu-range-error", "kernel-assertion", "handle-failed"}, finding);
    if (on_cpu) {
        finding.explanation.push_back(msg(
            "On the CPU, the traceback shows the true line. On the GPU, this is \"device-side assert triggered\"."));
        finding.fix = Fix{.summary = msg("correct the data or the code at that line")};
        return;
    }
    finding.explanation.push_back(
        msg("Your CUDA set-up is fine: the GPU ran the code. Do not reinstall anything, even if the versions of CUDA "
            "differ."));
    finding.explanation.push_back(
        msg("The GPU works behind the program's back, so the traceback may show a later line than the guilty one."));
    finding.fix =
        Fix{.summary = msg("run the unchanged program on the CPU, which shows the true line and the bad value"),
            .commands = {run_again(situation, "--cpu")},
            .remarks = {
                msg("If that is too slow, use --sync in place of --cpu: it stays on the GPU, and makes the traceback "
                    "true. In a notebook, restart the kernel first.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "device-side-assert",
        .stage = Stage::program,
        .shown_by = {{"kernel-assertion", 96},
                     {"device-assert", 95},
                     {"cpu-range-error", 95},
                     {"handle-failed", 25},
                     {"library-call-failed", 25},
                     {"launch-failure", 0},
                     {"illegal-access", 0}},
        .spoils_the_process = true,
        .title = msg("a kernel's check failed: an index or label is out of range"),
        .meaning = msg("A kernel found a value that cannot be right, and stopped. It is a bug in the data or the code, "
                       "not in the installation. After it, every CUDA call in that process fails."),
        .signs = msg("\"device-side assert triggered\" (error 710), often after lines with \"Assertion ... failed\"."),
        .cure = msg("\"cuwhy run --cpu -- python train.py\" runs the unchanged program on the CPU, where the error "
                    "names the line and the value."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::device_side_assert
